// Dividing each row into groups: at marked items, or into windows that may overlap.
#ifndef KERNELS_CORE_RAGGED_WINDOWS_H_
#define KERNELS_CORE_RAGGED_WINDOWS_H_

#include <cstdint>

#include "kernels/core/copy_rows.h"
#include "kernels/core/ragged/mask.h"
#include "kernels/core/ragged/rows.h"

RX_BEGIN_TARGET

// Writes the splits of the groups among the rows, and those of the items among the groups.
inline void SplitRows(Context& context, Splits rows, const uint8_t* starts, Result& result) {
  uint8_t* begins = context.Scratch<uint8_t>(rows.items + 1);
  ForEach(context, rows.items, [=] RX_HD(int64_t i) { begins[i] = starts[i]; }, 1);
  // An empty row marks where the next one begins, and the last mark ends the last group.
  ForEach(context, rows.rows + 1, [=] RX_HD(int64_t row) { SetFlag(begins + rows[row]); });
  const MaskBits mask = ReadMask(context, begins, rows.items + 1);
  int64_t* outer = result.NewSplits(1, rows.rows);
  ForEach(
      context, rows.rows + 1, [=] RX_HD(int64_t row) { outer[row] = mask.KeptBefore(rows[row]); },
      32);
  int64_t* inner = result.NewSplits(2, mask.kept.items - 1);
  const auto list = [=] RX_HD(int64_t block) {
    int64_t* next = inner + mask.kept[block];
    for (uint64_t bits = mask.bits[block]; bits != 0; bits &= bits - 1)
      *next++ = block * 64 + CountBits(~bits & (bits - 1));
  };
  ForEach(context, mask.kept.rows, list, 128);
}

struct WindowsOfRows {
  Splits rows;
  OneOrEach size, step;

  RX_HD int64_t Count(int64_t row) const {
    const int64_t length = rows.Length(row);
    if (length <= Min(size[row], step[row])) return length > 0;
    // With a step beyond the size, the row may end between two windows.
    return 1 + (step[row] > size[row] ? (length - 1) / step[row]
                                      : DivideUp(Max<int64_t>(length - size[row], 0), step[row]));
  }

  RX_HD int64_t Items(int64_t row, int64_t count) const {
    const int64_t full = Max<int64_t>(count - 1, 0);
    return full * size[row] + Min(size[row], rows.Length(row) - full * step[row]);
  }
};

struct StartsOfWindows {
  const int64_t* starts;

  RX_HD int64_t operator()(int64_t window) const { return starts[window]; }
};

inline void CheckPositive(Context& context, OneOrEach values, int64_t rows, const char* name) {
  RefuseAny(
      context, values.each ? rows : 1, [=] RX_HD(int64_t row) { return values[row] <= 0; },
      [&context, values, name](int64_t row) {
        Fail(name, " must be positive, but is ", Fetch(context, {values.data}, row),
             values.each ? Join(" in row ", row) : "");
      });
}

inline void Windows(Context& context, Rows input, OneOrEach size, OneOrEach step, int element_bytes,
                    Result& result) {
  const Splits rows = input.splits;
  CheckPositive(context, size, rows.rows, "size");
  CheckPositive(context, step, rows.rows, "step");
  // No row's windows have more items than this allows for.
  MultiplySizes(rows.items, rows.longest / 4 + 2);
  const WindowsOfRows windows{rows, size, step};
  int64_t *outer = result.NewSplits(1, rows.rows),
          *before = context.Scratch<int64_t>(rows.rows + 1);
  PrefixSum(context, rows.rows, [=] RX_HD(int64_t row) { return windows.Count(row); }, outer);
  PrefixSum(
      context, rows.rows,
      [=] RX_HD(int64_t row) { return windows.Items(row, outer[row + 1] - outer[row]); }, before);
  const LaterValue all_windows = FetchLater(context, [=] RX_HD() { return outer[rows.rows]; });
  const int64_t items = Fetch(context, {before}, rows.rows), count = all_windows.Get(context);
  int64_t *inner = result.NewSplits(2, count), *starts = context.Scratch<int64_t>(count);
  ForEach(context, 1, [=] RX_HD(int64_t) { inner[count] = items; });
  ForEachItem(context, Splits{outer, rows.rows, count, count},
              [=] RX_HD(int64_t row, int64_t window) {
                inner[window] = before[row] + (window - outer[row]) * size[row];
                starts[window] = rows[row] + (window - outer[row]) * step[row];
              });
  CopyIntervals(context, input, Splits{inner, count, items, rows.longest}, element_bytes,
                StartsOfWindows{starts}, result.NewValues(items));
}

RX_END_TARGET

RX_EXPORT(SplitRows);
RX_EXPORT(Windows);

#endif  // KERNELS_CORE_RAGGED_WINDOWS_H_
