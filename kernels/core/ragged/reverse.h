// Reversing each row.
#ifndef KERNELS_CORE_RAGGED_REVERSE_H_
#define KERNELS_CORE_RAGGED_REVERSE_H_

#include <cstdint>

#include "kernels/core/copy_rows.h"

RX_BEGIN_TARGET

struct ReversePlan {
  const void* data;
  Splits rows;
  int64_t item_units;
  Overcopy overcopy;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const auto* end = UnitAt(sink, data, rows[row + 1] * item_units);
    if (item_units == 1)
      return sink.Gather(rows.Length(row), 1, [=](int64_t i) { return end - 1 - i; });
    sink.Gather(
        rows.Length(row), item_units, [&](int64_t i) { return end - (i + 1) * item_units; },
        overcopy);
  }
};

// No branch here depends on a row's length, which suits short rows of small items.
template <class Unit>
void ReverseUnits(Context& context, Splits rows, const void* data, void* out) {
  // An item's index and its mirror's add up to this, modulo 2^32.
  const auto sum_of = [=] RX_HD(int64_t row, int) { return rows[row] + rows[row + 1] - 1; };
  const auto mirror = [=] RX_HD(const ItemBlock<uint32_t>& block) {
    const int64_t first = block.first;
    for (int64_t i = 0, count = block.count; i < count; ++i) {
      static_cast<Unit*>(out)[first + i] =
          static_cast<const Unit*>(data)[uint32_t(block.of_row[0][i] - first - i)];
    }
  };
  ForEachItemBlock<uint32_t>(context, rows, sum_of, mirror);
}

inline void Reverse(Context& context, Rows input, int element_bytes, void* out) {
  const Splits rows = input.splits;
  const int64_t item_bytes = input.width * element_bytes;
  if (input.width == 1 && rows.items < 48 * rows.rows && rows.items <= UINT32_MAX &&
      (item_bytes == 4 || item_bytes == 8)) {
    return (item_bytes == 4 ? ReverseUnits<uint32_t> : ReverseUnits<uint64_t>)(context, rows,
                                                                               input.data, out);
  }
  const Element element(element_bytes);
  const int64_t item_units = input.width * element.units;
  CopyRows(
      context, rows, item_units, element,
      ReversePlan{input.data, rows, item_units, ItemOvercopy(item_bytes, input.data, rows.items)},
      out);
}

RX_END_TARGET

RX_EXPORT(Reverse);

#endif  // KERNELS_CORE_RAGGED_REVERSE_H_
