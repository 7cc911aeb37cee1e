// The CPU's scans. Each chunk of a row starts from the total of the chunks before it.
#ifndef KERNELS_CORE_CPU_SCAN_H_
#define KERNELS_CORE_CPU_SCAN_H_

#include <cstdint>

#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/reduce.h"
#include "kernels/core/operands.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// Writes the splits of `rows` rows. length(row) may read splits[row + 1].
template <class Length>
void PrefixSum(Context& context, int64_t rows, const Length& length, int64_t* splits) {
  const int64_t tasks = CountTasks(context, rows * 8);
  int64_t starts[kMaxTasks + 1];
  splits[0] = starts[0] = 0;
  ForEachShare(context, tasks, rows, [&](int64_t task, int64_t begin, int64_t end) {
    const Length local = length;
    int64_t* ends = splits + 1;
    int64_t total = 0;
    // Two loops over a block in cache, so that the first can use vectors.
    for (int64_t block = begin; block < end; block += 512) {
      const int64_t block_end = Min(end, block + 512);
      for (int64_t row = block; row < block_end; ++row) ends[row] = local(row);
      for (int64_t row = block; row < block_end; ++row) ends[row] = total += ends[row];
    }
    starts[task + 1] = total;
  });
  if (tasks == 1) return;
  for (int64_t task = 0; task < tasks; ++task) starts[task + 1] += starts[task];
  ForEachShare(context, tasks, rows, [&](int64_t task, int64_t begin, int64_t end) {
    const int64_t start = starts[task];
    int64_t* ends = splits + 1;
    for (int64_t row = begin; row < end; ++row) ends[row] += start;
  });
}

template <class T, bool kAlong>
struct ScanChunk {
  using Tree = Chunks<Wide<T>, Add, kAlong>;
  static constexpr int N = Tree::kResultLanes;
  Tree tree;
  const T* values;
  T* out;
  bool exclusive, reverse;
  bool whole_chunks;  // Whether `index` below is a slot, or a row whose remainder is scanned.

  void operator()(int64_t index, int64_t column, int64_t count) const {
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
    for (int64_t left = Min(tree.rows.Length(row) - skipped, +Tree::kSize); left > 0; --left) {
      const auto before = total;
      total += Load<N>(values + at, count);
      Store<N>(out + at, carry + (exclusive ? before : total), count);
      at += step;
    }
  }

  [[gnu::noinline]] void Whole(int64_t row) const { (*this)(row, 0, 1); }
};

// For rows that mostly have four values or fewer. Each step shifts the sums by one lane and adds
// the values, which rounds as a loop over the row would.
template <class T>
void ScanMostlyTiny(Context& context, const ScanChunk<T, true>& any) {
  using Lanes = Vec<Wide<T>, 4>;
  const auto scan = [&any, own = any](int64_t row) {
    const int64_t start = own.tree.rows[row], length = own.tree.rows.Length(row);
    if (__builtin_expect(length > 4, false)) return any.Whole(row);
    const auto shifted = [reverse = own.reverse](Lanes sums) -> Lanes {
      return reverse ? LanesFrom<1, 4>(sums, Lanes{}) : LanesFrom<3, 4>(Lanes{}, sums);
    };
    const Lanes values = Load<4>(own.values + start, length);
    const Lanes sums = shifted(shifted(shifted(values + Lanes{}) + values) + values);
    Store<4>(own.out + start, own.exclusive ? sums : sums + values, length);
  };
  ForEachRow(context, any.tree.rows, 16, scan);
}

template <bool kAlong, class T>
void ScanRowsAs(Context& context, const Rows& input, bool exclusive, bool reverse, T* out) {
  using Scan = ScanChunk<T, kAlong>;
  using Tree = typename Scan::Tree;
  const T* values = static_cast<const T*>(input.data);
  Scan scan{Tree{input.splits, input.width}, values, out, exclusive, reverse, false};
  scan.tree.Prepare(context, SumOfValues<T>{{}, values}, reverse);
  // Narrower vectors have no quick way to load and store a few lanes.
  constexpr bool kScansTiny = kAlong && RX_VECTOR_BYTES >= 32 && !std::is_enum_v<T>;
  if (kScansTiny && UsualLength(input.splits) <= 4) {
    if constexpr (kScansTiny) ScanMostlyTiny(context, scan);
  } else {
    ForEachCell(context, input.splits, input.width, Tree::N, scan, 16);
  }
  if (scan.tree.totals == nullptr) return;
  scan.whole_chunks = true;
  ForEachCell(context, Splits::Uniform(scan.tree.Slots(1), Tree::kSize), input.width, Tree::N, scan,
              16);
}

template <class T>
void ScanRows(Context& context, const Rows& input, bool exclusive, bool reverse, T* out) {
  (input.width == 1 ? ScanRowsAs<true, T> : ScanRowsAs<false, T>)(context, input, exclusive,
                                                                  reverse, out);
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_SCAN_H_
