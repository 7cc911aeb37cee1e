// Gathers the items that an outer axis brings together, so that they can be worked on as rows.
// Each item has a target: the index of the result's item that it goes into.
#ifndef KERNELS_CORE_RAGGED_GROUP_H_
#define KERNELS_CORE_RAGGED_GROUP_H_

#include <cstdint>

#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

struct Targets {
  const int64_t* data;
  int64_t limit;  // The number of items in the result.
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

inline void CheckTargets(Context& context, Targets targets, int64_t count) {
  if (targets.limit < 0) Fail("the number of targets must not be negative, but is ", targets.limit);
  const auto is_outside = [=] RX_HD(int64_t i) {
    return uint64_t(targets.data[i]) >= uint64_t(targets.limit);
  };
  RefuseAny(context, count, is_outside, [&context, targets](int64_t i) {
    Fail("target ", Fetch(context, {targets.data}, i), " is not one of ", targets.limit);
  });
}

// Lays rows with the same target over one another. A merged row is as long as the longest of them,
// or has `uniform_length` if that is known. The result's values are the targets of the rows' items.
// Returns the number of merged items.
inline int64_t MergeRows(Context& context, Splits rows, Targets targets, int64_t uniform_length,
                         Result& result) {
  CheckTargets(context, targets, rows.rows);
  const int64_t shortest = Max<int64_t>(uniform_length, 0);
  AddSizes(MultiplySizes(targets.limit, shortest), rows.items);
  int64_t* merged = result.NewSplits(1, targets.limit);
  int64_t* lengths = merged + 1;
  ForEach(context, targets.limit, [=] RX_HD(int64_t i) { lengths[i] = shortest; });
  ForEach(context, rows.rows,
          [=] RX_HD(int64_t row) { AtomicMax(lengths + targets.data[row], rows.Length(row)); });
  PrefixSum(context, targets.limit, [=] RX_HD(int64_t i) { return lengths[i]; }, merged);
  int64_t* out = static_cast<int64_t*>(result.NewValues(rows.items));
  ForEachItem(context, rows, [=] RX_HD(int64_t row, int64_t item) {
    out[item] = merged[targets.data[row]] + item - rows[row];
  });
  return Fetch(context, {merged}, targets.limit);
}

// The result has a row for each target, with the indices of its items in order.
inline void Group(Context& context, Targets targets, int64_t count, Result& result) {
  CheckTargets(context, targets, count);
  int64_t* splits = result.NewSplits(1, targets.limit);
  GroupByKey(
      context, [=] RX_HD(int64_t i) { return targets.data[i]; }, count, targets.limit,
      static_cast<int64_t*>(result.NewValues(count)), splits);
}

RX_END_TARGET

RX_EXPORT(MergeRows);
RX_EXPORT(Group);

#endif  // KERNELS_CORE_RAGGED_GROUP_H_
