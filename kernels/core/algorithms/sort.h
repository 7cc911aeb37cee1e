// Argsort and top k, on the back end's stable sort of integer keys.
#ifndef KERNELS_CORE_ALGORITHMS_SORT_H_
#define KERNELS_CORE_ALGORITHMS_SORT_H_

#include "kernels/core/algorithms/keys.h"
#include "kernels/core/algorithms/select.h"
#include "kernels/core/algorithms/statistics.h"

namespace ragged_ext::RX_TARGET {

// Orders the runs of strings that share a key.
template <class Keys>
void SettleTies(Context& context, const Splits& rows, Keys key_of, const int64_t* keys,
                bool descending, int32_t* order) {
  const auto settle = [&](int64_t row) {
    const int64_t start = rows[row];
    const auto less = [values = key_of.values + start, descending](int32_t a, int32_t b) {
      return values[descending ? b : a] < values[descending ? a : b];
    };
    const auto tied = [keys = keys + start](int32_t a, int32_t b) { return keys[a] == keys[b]; };
    int32_t *first = order + start, *const end = order + rows[row + 1];
    while ((first = std::adjacent_find(first, end, tied)) != end) {
      int32_t* last = std::find_if_not(first, end, [&](int32_t at) { return tied(*first, at); });
      if (!std::is_sorted(first, last, less)) std::stable_sort(first, last, less);
      first = last;
    }
  };
  ForEachRow(context, rows, 128, settle);
}

template <class Keys>
void SortValues(Context& context, const Splits& rows, Keys key_of, bool descending, int64_t wanted,
                int32_t* out) {
  using Key = typename Keys::Key;
  Key* keys = context.Scratch<Key>(rows.items);
  const Key flip = descending ? -1 : 0;
  const auto make_key = [=] RX_HD(int64_t i) { keys[i] = key_of(i) ^ flip; };
  ForEach(context, rows.items, make_key, Keys::kExact ? 8 : 64);
  SortRows(context, rows, keys, Keys::kExact ? wanted : rows.longest, out);
  if constexpr (!Keys::kExact) {
    // The sort overwrites the keys of long rows.
    if (rows.longest > kLongestRanked<Key>) ForEach(context, rows.items, make_key, 64);
    SettleTies(context, rows, key_of, keys, descending, out);
  }
}

// Sorts each column on its own. Only each row's first `wanted` places need be right.
template <class Keys>
void SortColumns(Context& context, const Rows& input, Keys keys, bool descending, int64_t wanted,
                 int32_t* out) {
  const int64_t width = input.width, items = input.splits.items;
  if (items == 0 || width == 0) return;
  if (width == 1) return SortValues(context, input.splits, keys, descending, wanted, out);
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
  SortValues(context, columns, keys, descending, rows.longest, order);
  ForEachRun(context, columns, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    for (int64_t i = begin, at = element_of(row, i); i < end; ++i, at += width) out[at] = order[i];
  });
}

inline void Argsort(Context& context, Rows input, DType dtype, bool descending, int32_t* out) {
  CheckPlacesFit(input.splits);
  VisitKeys(input.data, dtype, [&](auto keys) {
    SortColumns(context, input, keys, descending, input.splits.longest, out);
  });
}

inline void TopK(Context& context, Rows input, DType dtype, int64_t k, Result& result) {
  CheckPlacesFit(input.splits);
  int32_t* order = context.Scratch<int32_t>(input.splits.items * input.width);
  VisitKeys(input.data, dtype,
            [&](auto keys) { SortColumns(context, input, keys, true, k, order); });
  const std::vector<int64_t> host_bounds = {0, k};
  const int64_t* bounds = Upload(context, host_bounds);
  Slice(context, {order, input.splits, input.width}, {bounds, false}, {bounds + 1, false},
        sizeof(int32_t), result);
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_SORT_H_
