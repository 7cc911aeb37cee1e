// Checking, comparing and combining row splits.
#ifndef KERNELS_CORE_RAGGED_ROWS_H_
#define KERNELS_CORE_RAGGED_ROWS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "kernels/core/mechanisms.h"
#include "kernels/core/operands.h"

namespace ragged_ext {

// Throws the error for a row that has one length on the left and another on the right.
using RefuseLengths = std::function<void(int64_t row, int64_t left, int64_t right)>;

}  // namespace ragged_ext

RX_BEGIN_TARGET

// These bring one number to the host, and on a GPU wait for it.
inline int64_t Fetch(Context& context, Indices array, int64_t i) {
  return FetchLater(context, [=] RX_HD() { return array[i]; }).Get(context);
}

inline int64_t FetchLength(Context& context, Splits splits, int64_t row) {
  return FetchLater(context, [=] RX_HD() { return splits.Length(row); }).Get(context);
}

inline int64_t FetchRowOf(Context& context, Splits splits, int64_t item) {
  return FetchLater(context, [=] RX_HD() { return splits.RowOf(item); }).Get(context);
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

inline void ExplainBadSplits(Context& context, Splits splits, const std::string& what) {
  const int64_t* data = splits.data;
  if (const int64_t first = Fetch(context, {data}, 0); first != 0) {
    Fail(what, " must start with 0, not ", first);
  }
  const auto decreases = [=] RX_HD(int64_t row) { return data[row + 1] < data[row]; };
  if (const int64_t row = FindFirst(context, splits.rows, decreases); row >= 0) {
    Fail(what, " must not decrease, but row ", row, " runs from ", Fetch(context, {data}, row),
         " to ", Fetch(context, {data}, row + 1));
  }
  if (const int64_t last = Fetch(context, {data}, splits.rows); last != splits.items) {
    Fail(what, " must end with the number of values, ", splits.items, ", not ", last);
  }
}

// Checks the rows + 1 splits of `items` items. `what` names them in an error.
inline Splits CheckSplits(Context& context, Indices given, int64_t rows, int64_t items,
                          const std::string& what) {
  const int64_t* data = Widened(context, given, rows + 1);
  Splits splits{data, rows, items, items};
  const auto explain = [&context, splits, what](int64_t) {
    ExplainBadSplits(context, splits, what);
  };
  if (rows == 0) {
    RefuseAny(context, 1, [=] RX_HD(int64_t) { return data[0] != 0 || items != 0; }, explain);
  } else {
    const auto length = [=] RX_HD(int64_t row) { return LengthOrFault(data, row, rows, items); };
    splits.longest = CheckedMax(context, rows, length, items, explain);
  }
  return splits;
}

// Checks and compares two arrays of splits in one pass. It gives nothing unless they are right and
// equal, or where the host would have to wait to find out.
inline std::optional<Splits> CheckEqualSplits(Context& context, Indices first, Indices second,
                                              int64_t rows, int64_t items) {
  if (rows <= 0 || kChecksAreDeferred) return std::nullopt;
  const int64_t* data = Widened(context, first, rows + 1);
  const auto length = [=] RX_HD(int64_t row) -> int64_t {
    const int64_t differs = -int64_t{(second[0] | (second[row + 1] ^ data[row + 1])) != 0};
    return LengthOrFault(data, row, rows, items) | (differs & INT64_MAX);
  };
  const int64_t longest = CheckedMax(context, rows, length, items, [](int64_t) {});
  if (longest == INT64_MAX) return std::nullopt;
  return Splits{data, rows, items, longest};
}

// Refuses the first row whose lengths differ. Both splits have the same number of rows.
inline void CheckSameRows(Context& context, Splits left, Splits right,
                          const RefuseLengths& refuse) {
  if (left.rows == 0 || (left.data == right.data && left.items == right.items)) return;
  const auto explain = [&context, left, right, refuse](int64_t row) {
    refuse(row, FetchLength(context, left, row), FetchLength(context, right, row));
  };
  const auto differs = [=] RX_HD(int64_t row) { return left[row + 1] != right[row + 1]; };
  RefuseAny(context, left.data || right.data ? left.rows : 1, differs, explain);
  // The host must not go on with sizes that it knows to be wrong.
  if (left.items != right.items) FinishChecks(context);
}

// Sorts and searches give each item's index in its row as an int32.
inline void CheckIndicesFit(Context& context, Splits rows) {
  if (rows.longest <= INT32_MAX) return;
  const auto is_too_long = [=] RX_HD(int64_t row) { return rows.Length(row) > INT32_MAX; };
  RefuseAny(context, rows.rows, is_too_long, [&context, rows](int64_t row) {
    Fail("row ", row, " has ", FetchLength(context, rows, row), " values, but the limit is ",
         INT32_MAX);
  });
}

inline void CheckGradientItems(int64_t given, int64_t expected) {
  if (given != expected) Fail("the gradient has ", given, " items, but the result has ", expected);
}

// Every call of the core ends with this, which throws what a GPU's checks have found.
inline void EndCall(Context& context) { FinishChecks(context); }

inline void WriteSplits(Context& context, Splits splits, void* out, bool wide) {
  ForEach(context, splits.rows + 1, [=] RX_HD(int64_t i) {
    if (wide) {
      static_cast<int64_t*>(out)[i] = splits[i];
    } else {
      static_cast<int32_t*>(out)[i] = static_cast<int32_t>(splits[i]);
    }
  });
}

// The splits of the items of `inner` among the rows of `outer`.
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
inline int64_t WidthAfter(const RaggedView& view, int dimension) {
  if (view.levels.back().items == 0) return 0;
  return view.levels.back().items / view.levels[dimension].items;
}

RX_END_TARGET

RX_EXPORT(CheckSplits);
RX_EXPORT(CheckEqualSplits);
RX_EXPORT(CheckSameRows);
RX_EXPORT(EndCall);
RX_EXPORT(WriteSplits);
RX_EXPORT(Compose);

#endif  // KERNELS_CORE_RAGGED_ROWS_H_
