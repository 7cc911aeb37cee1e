// Gathers the items that an outer axis brings together, so that they can be worked on as rows.
// Each item has a target: the index of the result's item that it goes into.
#ifndef KERNELS_CORE_RAGGED_GROUP_H_
#define KERNELS_CORE_RAGGED_GROUP_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/reduce.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/ragged/take.h"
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

// Writes the splits of the merged rows, and each item's index among the merged items.
inline void MergeInto(Context& context, Splits rows, Targets targets, int64_t shortest,
                      int64_t* merged, int64_t* out) {
  int64_t* lengths = merged + 1;
  ForEach(context, targets.limit, [=] RX_HD(int64_t i) { lengths[i] = shortest; });
  ForEach(context, rows.rows,
          [=] RX_HD(int64_t row) { AtomicMax(lengths + targets.data[row], rows.Length(row)); });
  PrefixSum(context, targets.limit, [=] RX_HD(int64_t i) { return lengths[i]; }, merged);
  const auto shift_of = [=] RX_HD(int64_t row, int) {
    return merged[targets.data[row]] - rows[row];
  };
  const auto shift = [=] RX_HD(const ItemBlock<int64_t>& block) {
    const int64_t first = block.first;
    for (int i = 0, count = block.count; i < count; ++i)
      out[first + i] = first + i + block.of_row[0][i];
  };
  ForEachItemBlock<int64_t>(context, rows, shift_of, shift);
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
  MergeInto(context, rows, targets, shortest, merged,
            static_cast<int64_t*>(result.NewValues(rows.items)));
  return Fetch(context, {merged}, targets.limit);
}

struct KeysIn {
  const int64_t* keys;

  RX_HD int64_t operator()(int64_t i) const { return keys[i]; }
};

// The result has a row for each target, with the indices of its items in order.
inline void Group(Context& context, Targets targets, int64_t count, Result& result) {
  CheckTargets(context, targets, count);
  int64_t* splits = result.NewSplits(1, targets.limit);
  GroupByKey(context, KeysIn{targets.data}, count, targets.limit,
             static_cast<int64_t*>(result.NewValues(count)), splits);
}

#if !RX_GPU
template <class T>
bool OverlayAs(Context& context, const OverlayPlan& plan, Rows input, Reduction reduction,
               int64_t items, void* result) {
  using Summed = std::conditional_t<std::is_integral_v<T>, std::make_unsigned_t<SignedLike<T>>, T>;
  const T* values = static_cast<const T*>(input.data);
  T* out = static_cast<T*>(result);
  if (reduction == Reduction::kMax) return plan.Run<Extreme<true>>(values, input.width, out), true;
  if (reduction == Reduction::kMin) return plan.Run<Extreme<false>>(values, input.width, out), true;
  plan.Run<Add>(static_cast<const Summed*>(input.data), input.width, static_cast<Summed*>(result));
  if (reduction == Reduction::kSum) return true;
  if constexpr (std::is_floating_point_v<T>) {
    T* counts = context.Scratch<T>(items * input.width);
    plan.Run<Add, T>(nullptr, input.width, counts);
    // A mean that is not finite may come from a sum that overflowed.
    const auto divide = [=](int64_t i) { return (out[i] /= counts[i]) * 0 != 0; };
    return Largest(context, items * input.width, divide) == 0;
  }
  return false;
}

// Returns false where it has no answer.
inline bool OverlayInPlace(Context& context, const OverlayPlan& plan, Rows input, DType dtype,
                           Reduction reduction, int64_t items, void* out) {
  const auto overlay = dtype == DType::kFloat    ? OverlayAs<float>
                       : dtype == DType::kDouble ? OverlayAs<double>
                       : dtype == DType::kInt32  ? OverlayAs<int32_t>
                       : dtype == DType::kInt64  ? OverlayAs<int64_t>
                                                 : nullptr;
  return overlay && overlay(context, plan, input, reduction, items, out);
}
#endif

// Reduces each group of consecutive rows to one row, position by position: a sum, a mean or an
// extreme. In general, the values of each position are first gathered into a row.
inline void Overlay(Context& context, Rows input, Splits groups, DType dtype, int element_bytes,
                    Reduction reduction, Result& result) {
  const Splits rows = input.splits;
  int64_t* merged = result.NewSplits(1, groups.rows);
#if !RX_GPU
  const OverlayPlan plan(context, groups, rows, merged);
  const int64_t items = merged[groups.rows];
  void* out = result.NewValues(items);
  if (items * input.width == 0 ||
      OverlayInPlace(context, plan, input, dtype, reduction, items, out))
    return;
#endif
  int64_t *owners = context.Scratch<int64_t>(rows.rows),
          *targets = context.Scratch<int64_t>(rows.items);
  ForEachItem(context, groups, [=] RX_HD(int64_t group, int64_t row) { owners[row] = group; });
  MergeInto(context, rows, {owners, groups.rows}, 0, merged, targets);
#if RX_GPU
  const int64_t items = Fetch(context, {merged}, groups.rows);
  void* out = result.NewValues(items);
#endif
  int64_t *order = context.Scratch<int64_t>(rows.items),
          *splits = context.Scratch<int64_t>(items + 1);
  GroupByKey(context, KeysIn{targets}, rows.items, items, order, splits);
  void* gathered = context.ScratchBytes(rows.items * input.width * element_bytes);
  const Splits all = Splits::Uniform(1, rows.items);
  core::Take(context,
             TakeJob{{input.data, all, input.width}, {order}, all, false, TakeJob::kImpossible},
             element_bytes, [=] { return gathered; });
  core::Reduce(
      context,
      Rows{gathered, {splits, items, rows.items, Min(rows.items, groups.longest)}, input.width},
      dtype, reduction, nullptr, out);
}

RX_END_TARGET

RX_EXPORT(MergeRows);
RX_EXPORT(Group);
RX_EXPORT(Overlay);

#endif  // KERNELS_CORE_RAGGED_GROUP_H_
