// Repeating one item for each row along that row.
#ifndef KERNELS_CORE_RAGGED_SPREAD_H_
#define KERNELS_CORE_RAGGED_SPREAD_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/common/numbers.h"
#include "kernels/core/copy_rows.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline Dims SpreadDims(const AxisShape& rows, const Dims& row_values) {
  const auto item = row_values.begin() + std::min(rows.outer.size(), row_values.size());
  MergeDims({row_values.begin(), item}, "row_values", rows.outer, "the rows");
  return Chain({rows.values.begin(), rows.values.begin() + rows.axis + 1},
               {item, row_values.end()});
}

}  // namespace ragged_ext

RX_BEGIN_TARGET

struct SpreadPlan {
  const void* data;
  Splits rows;
  int64_t item_units;
  Overcopy overcopy;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    RepeatItem(sink, UnitAt(sink, data, row * item_units), item_units, rows.Length(row), overcopy);
  }
};

// Repeats item r of the data once for each item in row r of the splits.
inline void Spread(Context& context, Rows input, int element_bytes, void* out) {
  if (input.splits.items == 0) return;
  const Element element(element_bytes);
  const int64_t item_units = input.width * element.units, item_bytes = input.width * element_bytes;
  const Overcopy overcopy = item_units == 1
                                ? OvercopyFor(input.splits, item_bytes)
                                : ItemOvercopy(item_bytes, input.data, input.splits.rows);
  CopyRows(context, input.splits, item_units, element,
           SpreadPlan{input.data, input.splits, item_units, overcopy}, out);
}

template <class T>
void DivideByLengthsOf(Context& context, Splits rows, int64_t width, const T* values, T* out) {
  const auto divide = [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    constexpr int N = kLanes<Wide<T>>;
    const auto length = static_cast<Wide<T>>(Max<int64_t>(rows.Length(row), 1));
    for (int64_t at = begin; at < end; at += N) {
      const int64_t count = Min<int64_t>(N, end - at);
      Store<N>(out + at, Load<N>(values + at, count) / length, count);
    }
  };
  if (width != 1) return ForEachRun(context, Splits::Uniform(rows.rows, 1), width, divide);
  const auto divide_one = [=] RX_HD(int64_t row) {
    Store<1>(out + row,
             Load<1>(values + row) / static_cast<Wide<T>>(Max<int64_t>(rows.Length(row), 1)));
  };
  ForEach(context, rows.rows, divide_one, 32);
}

// Divides item r of the data by the length of row r.
inline void DivideByLengths(Context& context, Rows input, DType dtype, void* out) {
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    DivideByLengthsOf(context, input.splits, input.width, static_cast<const T*>(input.data),
                      static_cast<T*>(out));
  });
}

RX_END_TARGET

RX_EXPORT(Spread);
RX_EXPORT(DivideByLengths);

#endif  // KERNELS_CORE_RAGGED_SPREAD_H_
