// The entry to the interval copy, and the plans that several op families share.
#ifndef KERNELS_CORE_COPY_ROWS_H_
#define KERNELS_CORE_COPY_ROWS_H_

#include <cstdint>

#include "kernels/core/common/plan.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/operands.h"

RX_BEGIN_TARGET

// Copies are compiled for units of 1, 2, 4 and 8 bytes. A larger element is several units.
struct Element {
  explicit Element(int bytes) : unit_bytes(Min(bytes & -bytes, 8)), units(bytes / unit_bytes) {}
  int unit_bytes;
  int64_t units;
};

template <class Plan>
void CopyRows(Context& context, const Splits& rows, int64_t item_units, Element element,
              const Plan& plan, void* out) {
  switch (element.unit_bytes) {
    case 1:
      return CopyUnits(context, rows, item_units, plan, static_cast<uint8_t*>(out));
    case 2:
      return CopyUnits(context, rows, item_units, plan, static_cast<uint16_t*>(out));
    case 4:
      return CopyUnits(context, rows, item_units, plan, static_cast<uint32_t*>(out));
    default:
      return CopyUnits(context, rows, item_units, plan, static_cast<uint64_t*>(out));
  }
}

template <class Sink>
RX_HD const typename Sink::Unit* UnitAt(const Sink&, const void* data, int64_t offset) {
  return static_cast<const typename Sink::Unit*>(data) + offset;
}

// Repeat for a period that is the same in all rows, so that the test for 1 is predictable.
template <class Sink>
[[gnu::always_inline]] RX_HD inline void RepeatItem(Sink& sink, const typename Sink::Unit* item,
                                                    int64_t units, int64_t times,
                                                    Overcopy overcopy = {}) {
  if (units == 1) {
    sink.Fill(*item, times, overcopy);
  } else {
    sink.Repeat(item, units, times, overcopy);
  }
}

// The overcopy for copying single items.
inline Overcopy ItemOvercopy(int64_t item_bytes, const void* data, int64_t source_items) {
  return OvercopyFor(Splits::Uniform(1, 1), item_bytes, data, source_items);
}

// Each output row is one interval of the source, which starts at item start_of(row).
template <class StartOf>
struct IntervalPlan {
  const void* data;
  Splits rows;
  int64_t item_units;
  StartOf start_of;
  Overcopy overcopy;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    sink.Copy(UnitAt(sink, data, start_of(row) * item_units), rows.Length(row) * item_units,
              overcopy);
  }
};

template <class StartOf>
void CopyIntervals(Context& context, const Rows& source, const Splits& rows, int element_bytes,
                   const StartOf& start_of, void* out) {
  if (rows.items == 0) return;
  const Element element(element_bytes);
  const int64_t item_units = source.width * element.units;
  const Overcopy overcopy =
      OvercopyFor(rows, source.width * element_bytes, source.data, source.splits.items);
  CopyRows(context, rows, item_units, element,
           IntervalPlan<StartOf>{source.data, rows, item_units, start_of, overcopy}, out);
}

RX_END_TARGET

#endif  // KERNELS_CORE_COPY_ROWS_H_
