// Algorithms that keep or repeat each row's items in their order: slice, mask and repeat.
#ifndef KERNELS_CORE_ALGORITHMS_SELECT_H_
#define KERNELS_CORE_ALGORITHMS_SELECT_H_

#include "kernels/core/algorithms/copy_rows.h"
#include "kernels/core/algorithms/structure.h"

namespace ragged_ext::RX_TARGET {

// A bound of a Python slice, as a place in a row of `length`.
RX_HD inline int64_t ClampBound(int64_t bound, int64_t length) {
  return bound < 0 ? Most<int64_t>(bound + length, 0) : Least(bound, length);
}

struct SliceStarts {
  Splits rows;
  OneOrEach start;

  RX_HD int64_t operator()(int64_t row) const {
    return rows[row] + ClampBound(start[row], rows.Length(row));
  }
};

inline void Slice(Context& context, Rows input, OneOrEach start, OneOrEach stop, int element_bytes,
                  Result& result) {
  const Splits rows = input.splits;
  int64_t* splits = result.NewSplits(1, rows.rows);
  const auto length = [=] RX_HD(int64_t row) {
    const int64_t whole = rows.Length(row);
    return Most<int64_t>(ClampBound(stop[row], whole) - ClampBound(start[row], whole), 0);
  };
  Accumulate(context, rows.rows, length, splits);
  const Splits kept{splits, rows.rows, Fetch(context, {splits}, rows.rows), rows.longest};
  CopyIntervals(context, input.data, kept, input.width, Element(element_bytes),
                SliceStarts{rows, start}, result.NewValues(kept.items));
}

// One bit for each of up to 64 bytes, set where the byte is not zero.
RX_HD inline uint64_t PackBits(const uint8_t* bytes, int64_t count) {
  constexpr uint64_t kLow7 = 0x7f7f7f7f7f7f7f7f;
  uint64_t bits = 0;
  if (count < 64) {
    for (int i = 0; i < count; ++i) bits |= uint64_t{bytes[i] != 0} << i;
    return bits;
  }
  for (int i = 0; i < 64; i += 8) {
    uint64_t word;
    memcpy(&word, bytes + i, 8);
    const uint64_t tops = (((word & kLow7) + kLow7) | word) & ~kLow7;
    // The product gathers the eight top bits in its highest byte.
    bits |= (tops * 0x0002040810204081 >> 56) << i;
  }
  return bits;
}

// Its rows are blocks of 64 items, whatever the rows of the input.
struct MaskPlan {
  const void* data;
  const uint64_t* bits;
  int64_t item_units;

  template <class Sink>
  RX_HD void operator()(int64_t block, Sink& sink) const {
    sink.Select(UnitAt(sink, data, block * 64 * item_units), item_units, bits[block]);
  }
};

inline void Mask(Context& context, Rows input, const uint8_t* keep, int element_bytes,
                 Result& result) {
  const Splits rows = input.splits;
  const int64_t blocks = rows.items / 64 + 1;
  uint64_t* bits = context.Scratch<uint64_t>(blocks);
  int64_t* before = context.Scratch<int64_t>(blocks + 1);
  const auto pack = [=] RX_HD(int64_t block) {
    bits[block] = PackBits(keep + block * 64, rows.items - block * 64);
  };
  ForEach(context, blocks, pack, 128);
  Accumulate(context, blocks, [=] RX_HD(int64_t block) { return CountBits(bits[block]); }, before);

  int64_t* splits = result.NewSplits(1, rows.rows);
  const auto count_kept = [=] RX_HD(int64_t row) {
    const uint64_t block = uint64_t(rows[row]) / 64, place = uint64_t(rows[row]) % 64;
    splits[row] = before[block] + CountBits(bits[block] & ((uint64_t{1} << place) - 1));
  };
  ForEach(context, rows.rows + 1, count_kept, 32);
  const Splits kept{before, blocks, Fetch(context, {before}, blocks), 64};
  const Element element(element_bytes);
  const int64_t item_units = input.width * element.units;
  CopyRows(context, kept, item_units, element, MaskPlan{input.data, bits, item_units},
           result.NewValues(kept.items));
}

inline void Repeat(Context& context, Rows input, OneOrEach repeats, int element_bytes,
                   Result& result) {
  const Splits rows = input.splits;
  const int64_t count = repeats.each ? rows.items : 1;
  const int64_t* counts = repeats.data;
  const auto size = [=] RX_HD(int64_t i) { return counts[i] < 0 ? INT64_MAX : counts[i]; };
  const int64_t most = Most<int64_t>(Largest(context, count, size), 0);
  if (most == INT64_MAX) {
    const int64_t bad = FindFirst(context, count, [=] RX_HD(int64_t i) { return counts[i] < 0; });
    if (bad >= 0) {
      Fail("repeats must not be negative, but one is ", Fetch(context, {counts}, bad),
           repeats.each ? Join(" in row ", FetchRowOf(context, rows, bad)) : "");
    }
  }
  Splits copies{nullptr, rows.items, MultiplySizes(rows.items, most), most};
  if (repeats.each) {
    int64_t* data = context.Scratch<int64_t>(count + 1);
    Accumulate(context, count, [=] RX_HD(int64_t i) { return counts[i]; }, data);
    copies = {data, count, Fetch(context, {data}, count), most};
  }
  int64_t* splits = result.NewSplits(1, rows.rows);
  ForEach(context, rows.rows + 1, [=] RX_HD(int64_t row) { splits[row] = copies[rows[row]]; });
  Spread(context, {input.data, copies, input.width}, element_bytes, result.NewValues(copies.items));
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_SELECT_H_
