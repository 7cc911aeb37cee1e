// Checking, comparing and combining row splits.
#ifndef KERNELS_CORE_ALGORITHMS_STRUCTURE_H_
#define KERNELS_CORE_ALGORITHMS_STRUCTURE_H_

#include "kernels/core/algorithms/window.h"

namespace ragged_ext::RX_TARGET {

// Brings one number from the back end's memory to the host.
inline int64_t Fetch(Context& context, Indices array, int64_t i) {
  return Largest(context, 1, [=] RX_HD(int64_t) { return array[i]; });
}

inline int64_t FetchLength(Context& context, Splits splits, int64_t row) {
  return Largest(context, 1, [=] RX_HD(int64_t) { return splits.Length(row); });
}

inline int64_t FetchRowOf(Context& context, Splits splits, int64_t item) {
  return Largest(context, 1, [=] RX_HD(int64_t) { return splits.RowOf(item); });
}

// The first i below `count` for which found(i) holds, or -1.
template <class Found>
int64_t FindFirst(Context& context, int64_t count, Found found) {
  const int64_t left =
      Largest(context, count, [=] RX_HD(int64_t i) -> int64_t { return found(i) ? count - i : 0; });
  return left > 0 ? count - left : -1;
}

inline const int64_t* Widened(Context& context, Indices splits, int64_t count) {
  if (splits.wide) return static_cast<const int64_t*>(splits.data);
  int64_t* widened = context.Scratch<int64_t>(count);
  const int32_t* narrow = static_cast<const int32_t*>(splits.data);
  ForEach(context, count, [=] RX_HD(int64_t i) { widened[i] = narrow[i]; });
  return widened;
}

// A fault counts as the largest length there is, so one pass finds it and the longest row.
RX_HD inline int64_t LengthOrFault(const int64_t* data, int64_t row, int64_t rows, int64_t items) {
  const int64_t ends = -int64_t{(data[0] | (data[rows] ^ items)) != 0};
  const int64_t length = uint64_t(data[row + 1]) - data[row];
  return (length | (ends | length | data[row + 1]) >> 63) & INT64_MAX;
}

inline Splits CheckSplits(Context& context, Indices splits, int64_t count, int64_t items,
                          std::string_view what) {
  if (count == 0) Fail(what, " are empty, but must start with 0");
  const int64_t* data = Widened(context, splits, count);
  const int64_t rows = count - 1;
  const auto length = [=] RX_HD(int64_t row) { return LengthOrFault(data, row, rows, items); };
  const int64_t longest = rows > 0 ? Largest(context, rows, length) : INT64_MAX;
  if (longest != INT64_MAX) return {data, rows, items, longest};

  if (const int64_t first = Fetch(context, splits, 0); first != 0) {
    Fail(what, " must start with 0, not ", first);
  }
  const int64_t row =
      FindFirst(context, rows, [=] RX_HD(int64_t row) { return data[row + 1] < data[row]; });
  if (row >= 0) {
    Fail(what, " must not decrease, but row ", row, " runs from ", Fetch(context, splits, row),
         " to ", Fetch(context, splits, row + 1));
  }
  if (const int64_t last = Fetch(context, splits, rows); last != items) {
    Fail(what, " must end with the number of values, ", items, ", not ", last);
  }
  return {data, rows, items, items};
}

inline void WriteSplits(Context& context, Splits splits, void* out, bool wide) {
  ForEach(context, splits.rows + 1, [=] RX_HD(int64_t i) {
    if (wide) {
      static_cast<int64_t*>(out)[i] = splits[i];
    } else {
      static_cast<int32_t*>(out)[i] = static_cast<int32_t>(splits[i]);
    }
  });
}

inline std::optional<Splits> CheckTwins(Context& context, Indices splits, Indices twin,
                                        int64_t rows, int64_t items) {
  if (rows <= 0) return std::nullopt;
  const int64_t* data = Widened(context, splits, rows + 1);
  const auto length = [=] RX_HD(int64_t row) -> int64_t {
    const int64_t differs = -int64_t{(twin[0] | (twin[row + 1] ^ data[row + 1])) != 0};
    return LengthOrFault(data, row, rows, items) | (differs & INT64_MAX);
  };
  const int64_t longest = Largest(context, rows, length);
  if (longest == INT64_MAX) return std::nullopt;
  return Splits{data, rows, items, longest};
}

// Both have the same number of rows.
inline RowDifference CompareRows(Context& context, Splits left, Splits right) {
  if (left.rows == 0 || (left.data == right.data && left.items == right.items)) return {};
  int64_t row = 0;
  if (left.data || right.data) {
    const auto differs = [=] RX_HD(int64_t row) { return left[row + 1] != right[row + 1]; };
    row = FindFirst(context, left.rows, differs);
  }
  if (row < 0) return {};
  return {row, FetchLength(context, left, row), FetchLength(context, right, row)};
}

inline Splits Compose(Context& context, Splits outer, Splits inner) {
  if (outer.rows == 0) return Splits::Uniform(0, 0);
  if (outer.rows == 1 || inner.items == 0) return Splits::Uniform(outer.rows, inner.items);
  if (!outer.data && !inner.data) return Splits::Uniform(outer.rows, inner.items / outer.rows);
  if (!outer.data && outer.longest == 1) return inner;
  if (!inner.data && inner.longest == 1) return outer;
  int64_t* data = context.Scratch<int64_t>(outer.rows + 1);
  ForEach(context, outer.rows + 1, [=] RX_HD(int64_t row) { data[row] = inner[outer[row]]; });
  const bool small = outer.longest <= inner.items / inner.longest;
  return {data, outer.rows, inner.items, small ? outer.longest * inner.longest : inner.items};
}

// The number of elements in an item of `dimension`. All later dimensions are uniform.
inline int64_t WidthAfter(const Nest& nest, int dimension) {
  if (nest.levels.back().items == 0) return 0;
  return nest.levels.back().items / nest.levels[dimension].items;
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_STRUCTURE_H_
