// The GPU's segmented sort. Its cost does not depend on how the items are divided among rows.
#ifndef KERNELS_CUDA_ROW_SORT_H_
#define KERNELS_CUDA_ROW_SORT_H_

#include <thrust/sort.h>

#include "kernels/cuda/loops.h"

namespace ragged_ext::RX_TARGET {

template <class Key>
constexpr int64_t kLongestRanked = 256;

// See kernels/core/cpu/row_sort.h.
template <class Key>
void SortRows(Context& context, const Splits& splits, Key* keys, int64_t /*wanted*/, int32_t* out) {
  const Splits rows = splits;
  if (rows.longest <= kLongestRanked<Key>) {
    ForEachItem(context, rows, [=] RX_HD(int64_t row, int64_t item) {
      const int64_t start = rows[row], end = rows[row + 1];
      const Key mine = keys[item];
      int rank = 0;
      for (int64_t i = start; i < end; ++i) rank += i < item ? keys[i] <= mine : keys[i] < mine;
      out[start + rank] = static_cast<int32_t>(item - start);
    });
    return;
  }
  // Two stable radix sorts of everything: by key, and then by the start of the item's row.
  // The keys are made unsigned, because Thrust's host back end misorders negative int32.
  using Bits = std::make_unsigned_t<Key>;
  Bits* bits = reinterpret_cast<Bits*>(keys);
  int64_t* items = context.Scratch<int64_t>(rows.items);
  uint64_t* starts = context.Scratch<uint64_t>(rows.items);
  Launch(context, rows.items, [=] RX_HD(int64_t i) {
    bits[i] ^= Bits{1} << (8 * sizeof(Bits) - 1);
    items[i] = i;
  });
  thrust::stable_sort_by_key(ThrustPolicy(context), bits, bits + rows.items, items);
  const RowFinder row_of = IndexRows(context, rows, 1);
  Launch(context, rows.items, [=] RX_HD(int64_t i) { starts[i] = rows[row_of(items[i])]; });
  if (rows.rows > 1)
    thrust::stable_sort_by_key(ThrustPolicy(context), starts, starts + rows.items, items);
  Launch(context, rows.items,
         [=] RX_HD(int64_t i) { out[i] = static_cast<int32_t>(items[i] - starts[i]); });
}

// See kernels/core/cpu/row_unique.h. A stable sort puts each key right after its last equal.
template <class Key>
void FindRepeats(Context& context, const Splits& splits, const Key* keys, int32_t* out) {
  const Splits rows = splits;
  Key* copies = context.Scratch<Key>(rows.items);
  int32_t* order = context.Scratch<int32_t>(rows.items);
  Launch(context, rows.items, [=] RX_HD(int64_t i) { copies[i] = keys[i]; });
  SortRows(context, rows, copies, rows.longest, order);
  ForEachItem(context, rows, [=] RX_HD(int64_t row, int64_t i) {
    const int64_t start = rows[row], item = start + order[i];
    const int64_t previous = start + order[Most(i - 1, start)];
    out[item] = i > start && keys[item] == keys[previous] ? previous - item : order[i];
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CUDA_ROW_SORT_H_
