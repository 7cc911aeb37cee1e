// Keeping one stretch of each row.
#ifndef KERNELS_CORE_RAGGED_SLICE_H_
#define KERNELS_CORE_RAGGED_SLICE_H_

#include <cstdint>

#include "kernels/core/common/numbers.h"
#include "kernels/core/copy_rows.h"
#include "kernels/core/ragged/rows.h"

RX_BEGIN_TARGET

// A bound of a Python slice, as an index in a row of `length`.
RX_HD inline int64_t ClampBound(int64_t bound, int64_t length) {
  return bound < 0 ? Max<int64_t>(bound + length, 0) : Min(bound, length);
}

struct SliceStarts {
  Splits rows;
  OneOrEach start;

  RX_HD int64_t operator()(int64_t row) const {
    return rows[row] + ClampBound(start[row], rows.Length(row));
  }
};

// Writes the splits of the slices, and returns the number of their items.
inline LaterValue CountSlices(Context& context, Splits rows, OneOrEach start, OneOrEach stop,
                              int64_t* splits) {
  const auto length = [=] RX_HD(int64_t row) {
    const int64_t whole = rows.Length(row);
    return Max<int64_t>(ClampBound(stop[row], whole) - ClampBound(start[row], whole), 0);
  };
  PrefixSum(context, rows.rows, length, splits);
  return FetchLater(context, [=] RX_HD() { return splits[rows.rows]; });
}

inline void CopySlices(Context& context, Rows input, OneOrEach start, const int64_t* splits,
                       int64_t items, int element_bytes, void* out) {
  const Splits rows = input.splits;
  // Where no row is cut, all are copied as one, which starts where the first would.
  const Splits pieces = items == rows.items ? Splits::Uniform(1, items)
                                            : Splits{splits, rows.rows, items, rows.longest};
  CopyIntervals(context, input, pieces, element_bytes, SliceStarts{rows, start}, out);
}

inline void Slice(Context& context, Rows input, OneOrEach start, OneOrEach stop, int element_bytes,
                  Result& result) {
  int64_t* splits = result.NewSplits(1, input.splits.rows);
  const int64_t items = CountSlices(context, input.splits, start, stop, splits).Get(context);
  CopySlices(context, input, start, splits, items, element_bytes, result.NewValues(items));
}

struct UnslicePlan {
  Rows slices;
  Splits rows;
  const int64_t *firsts, *ends;
  OneOrEach start;
  Overcopy zeros_overcopy, kept_overcopy;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t before = ClampBound(start[row], rows.Length(row)), width = slices.width;
    const int64_t count = ends[row] - firsts[row];
    sink.Fill(0, before * width, zeros_overcopy);
    sink.Copy(UnitAt(sink, slices.data, firsts[row] * width), count * width, kept_overcopy);
    sink.Fill(0, (rows.Length(row) - before - count) * width, zeros_overcopy);
  }
};

// Puts the items from firsts[row] to ends[row] back at each row's `start`, between zeros.
inline void Unslice(Context& context, Rows slices, const int64_t* firsts, const int64_t* ends,
                    Splits rows, OneOrEach start, DType dtype, void* out) {
  const int64_t item_bytes = slices.width * FloatBytes(dtype);
  const UnslicePlan plan{slices,
                         rows,
                         firsts,
                         ends,
                         start,
                         OvercopyFor(rows, item_bytes),
                         OvercopyFor(slices.splits, item_bytes, slices.data, slices.splits.items)};
  CopyRows(context, rows, slices.width, Element(FloatBytes(dtype)), plan, out);
}

inline void SliceGradient(Context& context, Rows input, OneOrEach start, OneOrEach stop,
                          DType dtype, Items gradient, void* out) {
  const Splits rows = input.splits;
  int64_t* splits = context.Scratch<int64_t>(rows.rows + 1);
  const int64_t items = CountSlices(context, rows, start, stop, splits).Get(context);
  CheckGradientItems(gradient.count, items);
  Unslice(context, {gradient.data, {splits, rows.rows, items, rows.longest}, input.width}, splits,
          splits + 1, rows, start, dtype, out);
}

RX_END_TARGET

RX_EXPORT(Slice);
RX_EXPORT(CopySlices);
RX_EXPORT(Unslice);
RX_EXPORT(SliceGradient);

#endif  // KERNELS_CORE_RAGGED_SLICE_H_
