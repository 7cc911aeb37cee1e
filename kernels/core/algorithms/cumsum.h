// The segmented scan. Each chunk of a row starts from the total of the chunks before it.
#ifndef KERNELS_CORE_ALGORITHMS_CUMSUM_H_
#define KERNELS_CORE_ALGORITHMS_CUMSUM_H_

#include "kernels/core/algorithms/reduce_rows.h"

namespace ragged_ext::RX_TARGET {

template <class T, bool kAlong>
struct ScanChunk {
  using Tree = Chunks<Wide<T>, Add, kAlong>;
  static constexpr int N = Tree::kResultLanes;
  Tree tree;
  const T* values;
  T* out;
  bool exclusive, reverse;
  bool whole_chunks;  // Whether `index` below is a slot, or a row whose remainder is scanned.

  RX_HD void operator()(int64_t index, int64_t column, int64_t count) const {
    const auto [row, number] =
        whole_chunks ? tree.InSlot(1, index)
                     : typename Tree::Chunk{index, tree.rows.Length(index) >> Tree::kBits};
    if (number < 0) return;
    const int64_t skipped = number * Tree::kSize;
    const int64_t width = kAlong ? 1 : tree.width;
    const int64_t first = reverse ? tree.rows[row + 1] - 1 - skipped : tree.rows[row] + skipped;
    const int64_t step = reverse ? -width : width;
    // Kept apart, since a large carry would round away part of every small value added to it.
    typename Tree::Total carry{}, total{};
    if (number > 0) carry = tree.OverChunks(row, number, column, count);
    int64_t at = first * width + column;
    for (int64_t left = Least(tree.rows.Length(row) - skipped, +Tree::kSize); left > 0; --left) {
      const auto before = total;
      total += Load<N>(values + at, count);
      Store<N>(out + at, carry + (exclusive ? before : total), count);
      at += step;
    }
  }
};

template <bool kAlong, class T>
void ScanRows(Context& context, const Rows& input, bool exclusive, bool reverse, T* out) {
  using Scan = ScanChunk<T, kAlong>;
  using Tree = typename Scan::Tree;
  const T* values = static_cast<const T*>(input.data);
  Scan scan{Tree{input.splits, input.width}, values, out, exclusive, reverse, false};
  scan.tree.Prepare(context, Values<T>{values}, reverse);
  ForEachCell(context, input.splits, input.width, Tree::N, scan, 16);
  if (scan.tree.totals == nullptr) return;
  scan.whole_chunks = true;
  ForEachCell(context, Splits::Uniform(scan.tree.Slots(1), Tree::kSize), input.width, Tree::N, scan,
              16);
}

inline void Cumsum(Context& context, Rows input, DType dtype, bool exclusive, bool reverse,
                   void* out) {
  if (input.splits.items == 0 || input.width == 0) return;
  VisitForSum(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if (input.width == 1) {
      ScanRows<(kLanes<Wide<T>> > 1)>(context, input, exclusive, reverse, static_cast<T*>(out));
    } else {
      ScanRows<false>(context, input, exclusive, reverse, static_cast<T*>(out));
    }
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_CUMSUM_H_
