// Argsort and top k. Both give each item's index in its row, as an int32.
#ifndef KERNELS_CORE_RAGGED_SORT_H_
#define KERNELS_CORE_RAGGED_SORT_H_

#include <cstdint>
#include <type_traits>
#include <vector>

#include "kernels/core/common/keys.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/ragged/slice.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline void CheckK(int64_t k) {
  if (k < 0) RefuseShape("k must not be negative, but is ", k);
}

}  // namespace ragged_ext

RX_BEGIN_TARGET

// Sorts each column on its own. Only each row's first `wanted` indices need be right.
template <class Keys>
void SortColumns(Context& context, const Rows& input, Keys keys, bool descending, int64_t wanted,
                 int32_t* out) {
  const int64_t width = input.width, items = input.splits.items;
  if (items == 0 || width == 0) return;
  if (width == 1) return SortRows(context, input.splits, keys, descending, wanted, out);
  // Each row's columns become rows, so that one sort serves them all.
  const Splits rows = input.splits;
  int64_t* splits = context.Scratch<int64_t>(AddSizes(MultiplySizes(rows.rows, width), 1));
  ForEach(context, rows.rows * width + 1, [=] RX_HD(int64_t i) {
    const int64_t row = i / width, column = i % width;
    splits[i] = rows[row] * width + (column > 0 ? rows.Length(row) * column : 0);
  });
  const Splits columns{splits, rows.rows * width, items * width, rows.longest};
  const auto element_of = [=] RX_HD(int64_t column_row, int64_t i) {
    return (rows[column_row / width] + i - splits[column_row]) * width + column_row % width;
  };
  using Value = std::remove_const_t<std::remove_pointer_t<decltype(keys.values)>>;
  Value* transposed = context.Scratch<Value>(columns.items);
  const Value* values = keys.values;
  ForEachRun(context, columns, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    for (int64_t i = begin, at = element_of(row, i); i < end; ++i, at += width) {
      transposed[i] = values[at];
    }
  });
  keys.values = transposed;
  int32_t* order = context.Scratch<int32_t>(columns.items);
  SortRows(context, columns, keys, descending, rows.longest, order);
  ForEachRun(context, columns, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    for (int64_t i = begin, at = element_of(row, i); i < end; ++i, at += width) out[at] = order[i];
  });
}

inline void Argsort(Context& context, Rows input, DType dtype, bool descending, int32_t* out) {
  CheckIndicesFit(context, input.splits);
  VisitKeys(input.data, dtype, [&](auto keys) {
    SortColumns(context, input, keys, descending, input.splits.longest, out);
  });
}

inline void TopK(Context& context, Rows input, DType dtype, int64_t k, Result& result) {
  CheckIndicesFit(context, input.splits);
  const std::vector<int64_t> host_bounds = {0, k};
  const int64_t* bounds = Upload(context, host_bounds);
  const OneOrEach start{bounds, false}, stop{bounds + 1, false};
  // Asked for before the sort, so that a GPU's host waits once for both.
  int64_t* splits = result.NewSplits(1, input.splits.rows);
  const LaterValue kept = CountSlices(context, input.splits, start, stop, splits);
  int32_t* order = context.Scratch<int32_t>(input.splits.items * input.width);
  VisitKeys(input.data, dtype,
            [&](auto keys) { SortColumns(context, input, keys, true, k, order); });
  const int64_t items = kept.Get(context);
  core::CopySlices(context, Rows{order, input.splits, input.width}, start, splits, items,
                   sizeof(int32_t), result.NewValues(items));
}

RX_END_TARGET

RX_EXPORT(Argsort);
RX_EXPORT(TopK);

#endif  // KERNELS_CORE_RAGGED_SORT_H_
