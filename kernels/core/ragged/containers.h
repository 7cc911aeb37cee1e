// Finding the rows of a padded or a sparse tensor.
#ifndef KERNELS_CORE_RAGGED_CONTAINERS_H_
#define KERNELS_CORE_RAGGED_CONTAINERS_H_

#include <cstdint>
#include <vector>

#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"

RX_BEGIN_TARGET

// The length of each row up to its last flag that is set.
inline void LengthsToLast(Context& context, Splits rows, const uint8_t* flags, int64_t* out) {
  ForEach(context, rows.rows, [=] RX_HD(int64_t row) { out[row] = 0; });
  ForEachRun(context, rows, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    // A row that is all in this run is no other thread's.
    const bool is_whole = begin == rows[row] && end == rows[row + 1];
    int unset = 64;
    for (; !RX_GPU && unset == 64 && end > Max<int64_t>(begin, 63); end -= unset)
      unset = LeadingZeros(PackBits(flags + end - 64, 64));
    while (unset == 64 && end > begin && !flags[end - 1]) --end;
    if (is_whole) return void(out[row] = Max<int64_t>(end - begin, 0));
    if (end <= begin) return;
    AtomicMax(out + row, end - rows[row]);
  });
}

// The indices of a sparse tensor, whose rows are along its last dimension.
struct SparseEntries {
  const int64_t *indices, *shape;
  int rank;

  RX_HD int64_t Column(int64_t entry) const { return indices[(entry + 1) * rank - 1]; }

  // Negative for an entry outside the shape.
  RX_HD int64_t Row(int64_t entry) const {
    int64_t row = 0;
    for (int d = 0; d < rank; ++d) {
      const int64_t index = indices[entry * rank + d];
      if (uint64_t(index) >= uint64_t(shape[d])) return -1;
      if (d + 1 < rank) row = row * shape[d] + index;
    }
    return row;
  }
};

inline void ExplainBadEntry(Context& context, SparseEntries entries, int64_t entry) {
  const int64_t row = FetchLater(context, [=] RX_HD() { return entries.Row(entry); }).Get(context);
  if (row < 0) Fail("entry ", entry, " of the sparse tensor is outside its shape");
  Fail("the sparse tensor has a gap, or is out of order, at entry ", entry, " in row ", row,
       "; its rows must be filled from their start, in the order of tf.sparse.reorder");
}

inline void SplitsOfSparse(Context& context, const int64_t* indices, int64_t count,
                           const std::vector<int64_t>& shape, int64_t rows, int64_t* out) {
  const SparseEntries entries{indices, Upload(context, shape), static_cast<int>(shape.size())};
  const auto is_bad = [=] RX_HD(int64_t i) {
    const int64_t row = entries.Row(i), previous = i > 0 ? entries.Row(i - 1) : -1;
    return row < 0 || row < previous ||
           entries.Column(i) != (row == previous ? entries.Column(i - 1) + 1 : 0);
  };
  RefuseAny(context, count, is_bad,
            [&context, entries](int64_t i) { ExplainBadEntry(context, entries, i); });
  int64_t* lengths = out + 1;
  ForEach(context, rows, [=] RX_HD(int64_t row) { lengths[row] = 0; });
  ForEach(context, count, [=] RX_HD(int64_t i) {
    if (i + 1 == count || entries.Column(i + 1) == 0)
      lengths[entries.Row(i)] = entries.Column(i) + 1;
  });
  PrefixSum(context, rows, [=] RX_HD(int64_t row) { return lengths[row]; }, out);
}

RX_END_TARGET

RX_EXPORT(LengthsToLast);
RX_EXPORT(SplitsOfSparse);

#endif  // KERNELS_CORE_RAGGED_CONTAINERS_H_
