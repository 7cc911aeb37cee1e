// Finds the repeats in each row with one hash table, of which a row has two slots for each item.
#ifndef KERNELS_CORE_CUDA_DUPLICATES_H_
#define KERNELS_CORE_CUDA_DUPLICATES_H_

#include <cstdint>

#include "kernels/core/common/hash.h"
#include "kernels/core/cuda/loops.h"

RX_BEGIN_TARGET

template <class Keys>
void FindDuplicates(Context& context, Splits rows, int64_t width, Keys key_of, int32_t* out) {
  constexpr uint32_t kEmpty = ~uint32_t{0};
  const ScratchScope scope(context);
  // A slot ends up with the least index in its row of the items with one value.
  uint32_t* table = context.Scratch<uint32_t>(2 * rows.items);
  FillBytes(context, table, 0xff, 2 * rows.items * sizeof(uint32_t));
  const uint64_t seed = HashSeed();
  ForEachItem(context, rows, [=] __device__(int64_t row, int64_t item) {
    const int64_t start = rows[row];
    const uint32_t index = item - start, slots = 2 * rows.Length(row);
    const auto equals = [&](int64_t other) {
      for (int64_t column = 0; column < width; ++column) {
        if (!key_of.Equal(item * width + column, other * width + column)) return false;
      }
      return true;
    };
    uint64_t hash = seed;
    for (int64_t at = item * width; at < (item + 1) * width; ++at)
      hash = key_of.AddToHash(hash, at);
    for (uint32_t slot = (hash >> 32) * slots >> 32;; slot = slot + 1 < slots ? slot + 1 : 0) {
      uint32_t* entry = table + 2 * start + slot;
      uint32_t seen = *static_cast<volatile uint32_t*>(entry);
      if (seen == kEmpty) seen = atomicCAS(entry, kEmpty, index);
      if (seen != kEmpty && !equals(start + seen)) continue;
      if (seen != kEmpty && index < seen) atomicMin(entry, index);
      out[item] = slot;
      return;
    }
  });
  ForEachItem(context, rows, [=] __device__(int64_t row, int64_t item) {
    const int32_t index = item - rows[row], first = table[2 * rows[row] + uint32_t(out[item])];
    out[item] = first < index ? first - index : index;
  });
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_DUPLICATES_H_
