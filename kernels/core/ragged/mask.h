// Keeping the items that a mask chooses.
#ifndef KERNELS_CORE_RAGGED_MASK_H_
#define KERNELS_CORE_RAGGED_MASK_H_

#include <cstdint>
#include <cstring>

#include "kernels/core/common/numbers.h"
#include "kernels/core/copy_rows.h"
#include "kernels/core/ragged/rows.h"

RX_BEGIN_TARGET

// A mask as bits, in blocks of 64 items whatever the rows.
struct MaskBits {
  const uint64_t* bits;
  Splits kept;  // Of the kept items, among the blocks.

  RX_HD int64_t KeptBefore(uint64_t item) const {
    return kept.data[item / 64] + CountBits(bits[item / 64] & ((uint64_t{1} << item % 64) - 1));
  }
};

inline MaskBits ReadMask(Context& context, const uint8_t* keep, int64_t items) {
  const int64_t blocks = items / 64 + 1;
  uint64_t* bits = context.Scratch<uint64_t>(blocks);
  int64_t* before = context.Scratch<int64_t>(blocks + 1);
  const auto pack = [=] RX_HD(int64_t block) {
    bits[block] = PackBits(keep + block * 64, items - block * 64);
  };
  ForEach(context, blocks, pack, 64);
  PrefixSum(context, blocks, [=] RX_HD(int64_t block) { return CountBits(bits[block]); }, before);
  return {bits, {before, blocks, Fetch(context, {before}, blocks), 64}};
}

struct MaskPlan {
  const void* data;
  const uint64_t* bits;
  int64_t item_units;
  Overcopy overcopy;

  template <class Sink>
  RX_HD void operator()(int64_t block, Sink& sink) const {
    sink.Select(UnitAt(sink, data, block * 64 * item_units), item_units, bits[block], overcopy);
  }
};

inline void Mask(Context& context, Rows input, const uint8_t* keep, int element_bytes,
                 Result& result) {
  const Splits rows = input.splits;
  const MaskBits mask = ReadMask(context, keep, rows.items);
  int64_t* splits = result.NewSplits(1, rows.rows);
  ForEach(
      context, rows.rows + 1, [=] RX_HD(int64_t row) { splits[row] = mask.KeptBefore(rows[row]); },
      32);
  void* out = result.NewValues(mask.kept.items);
  if (mask.kept.items == 0) return;
  const Element element(element_bytes);
  const int64_t item_units = input.width * element.units;
  const Overcopy overcopy = ItemOvercopy(input.width * element_bytes, input.data, rows.items);
  CopyRows(context, mask.kept, item_units, element,
           MaskPlan{input.data, mask.bits, item_units, overcopy}, out);
}

// Its one row is all the items. A dropped item reads an item of zeros.
struct UnmaskPlan {
  const void *zero_item, *kept_items;
  MaskBits mask;
  int64_t items, item_units;

  template <class Sink>
  RX_HD void operator()(int64_t, Sink& sink) const {
    const auto *zeros = UnitAt(sink, zero_item, 0), *gradient = UnitAt(sink, kept_items, 0);
    sink.Gather(items, item_units, [&](uint64_t item) {
      const uintptr_t is_kept = -(mask.bits[item / 64] >> item % 64 & 1);
      const auto kept = reinterpret_cast<uintptr_t>(gradient + mask.KeptBefore(item) * item_units);
      // Chosen by arithmetic: a mask is too random for a branch.
      return reinterpret_cast<decltype(zeros)>((kept & is_kept) |
                                               (reinterpret_cast<uintptr_t>(zeros) & ~is_kept));
    });
  }
};

inline void UnmaskWords(Context& context, MaskBits mask, int64_t items, const uint32_t* kept,
                        uint32_t* out) {
  const auto unmask = [=] RX_HD(int64_t block) {
    int64_t next = mask.kept[block], i = block * 64;
    uint64_t bits = mask.bits[block];
    // Up to the last bit that is set there is always a next word to read.
    for (; bits != 0; next += bits & 1, bits >>= 1) out[i++] = kept[next] & -uint32_t(bits & 1);
    for (const int64_t end = Min(block * 64 + 64, items); i < end; ++i) out[i] = 0;
  };
  ForEach(context, mask.kept.rows, unmask, 512);
}

inline void MaskGradient(Context& context, Rows input, const uint8_t* keep, DType dtype,
                         Items gradient, void* out) {
  const int64_t items = input.splits.items;
  const MaskBits mask = ReadMask(context, keep, items);
  CheckGradientItems(gradient.count, mask.kept.items);
  if (items == 0) return;
  if (!RX_GPU && input.width * FloatBytes(dtype) == 4) {
    return UnmaskWords(context, mask, items, static_cast<const uint32_t*>(gradient.data),
                       static_cast<uint32_t*>(out));
  }
  const int64_t words = DivideUp(input.width * FloatBytes(dtype), 8);
  uint64_t* zeros = context.Scratch<uint64_t>(words);
  ForEach(context, words, [=] RX_HD(int64_t i) { zeros[i] = 0; });
  CopyRows(context, Splits::Uniform(1, items), input.width, Element(FloatBytes(dtype)),
           UnmaskPlan{zeros, gradient.data, mask, items, input.width}, out);
}

RX_END_TARGET

RX_EXPORT(Mask);
RX_EXPORT(MaskGradient);

#endif  // KERNELS_CORE_RAGGED_MASK_H_
