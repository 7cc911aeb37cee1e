// The entry to the interval copy, and the plans that several algorithms share.
#ifndef KERNELS_CORE_ALGORITHMS_COPY_ROWS_H_
#define KERNELS_CORE_ALGORITHMS_COPY_ROWS_H_

#include "kernels/core/algorithms/window.h"

namespace ragged_ext::RX_TARGET {

// Copies are compiled for units of 1, 2, 4 and 8 bytes. A larger element is several units.
struct Element {
  explicit Element(int bytes) : unit_bytes(Least(bytes & -bytes, 8)), units(bytes / unit_bytes) {}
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
                                                    Slack slack = {}) {
  if (units == 1) {
    sink.Fill(*item, times, slack);
  } else {
    sink.Repeat(item, units, times, slack);
  }
}

// The slack for copying single items.
inline Slack ItemSlack(int64_t item_bytes, const void* data, int64_t source_items) {
  return SlackFor(Splits::Uniform(1, 1), item_bytes, data, source_items);
}

struct SpreadPlan {
  const void* data;
  Splits rows;
  int64_t item_units;
  Slack slack;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    RepeatItem(sink, UnitAt(sink, data, row * item_units), item_units, rows.Length(row), slack);
  }
};

inline void Spread(Context& context, Rows input, int element_bytes, void* out) {
  if (input.splits.items == 0) return;
  const Element element(element_bytes);
  const int64_t item_units = input.width * element.units, item_bytes = input.width * element_bytes;
  const Slack slack = item_units == 1 ? SlackFor(input.splits, item_bytes)
                                      : ItemSlack(item_bytes, input.data, input.splits.rows);
  CopyRows(context, input.splits, item_units, element,
           SpreadPlan{input.data, input.splits, item_units, slack}, out);
}

// Each output row is one interval of the source, which starts at item start_of(row).
template <class StartOf>
struct IntervalPlan {
  const void* data;
  Splits rows;
  int64_t item_units;
  StartOf start_of;
  Slack slack;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    sink.Copy(UnitAt(sink, data, start_of(row) * item_units), rows.Length(row) * item_units, slack);
  }
};

template <class StartOf>
void CopyIntervals(Context& context, const Rows& source, const Splits& rows, int element_bytes,
                   const StartOf& start_of, void* out) {
  if (rows.items == 0) return;
  const Element element(element_bytes);
  const int64_t item_units = source.width * element.units;
  const Slack slack =
      SlackFor(rows, source.width * element_bytes, source.data, source.splits.items);
  CopyRows(context, rows, item_units, element,
           IntervalPlan<StartOf>{source.data, rows, item_units, start_of, slack}, out);
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_COPY_ROWS_H_
