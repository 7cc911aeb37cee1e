// The first occurrences in each row, on the back end's search for repeated integer keys.
#ifndef KERNELS_CORE_ALGORITHMS_UNIQUE_H_
#define KERNELS_CORE_ALGORITHMS_UNIQUE_H_

#include "kernels/core/algorithms/keys.h"
#include "kernels/core/algorithms/select.h"

namespace ragged_ext::RX_TARGET {

// As FindRepeats, for items of any dtype and width.
template <class Keys>
void FindEqualItems(Context& context, Splits rows, int64_t width, Keys key_of, int32_t* out) {
  if (Keys::kExact && width == 1) {
    auto* keys = context.Scratch<typename Keys::Key>(rows.items);
    ForEach(context, rows.items, [=] RX_HD(int64_t i) { keys[i] = key_of(i); });
    return FindRepeats(context, rows, keys, out);
  }
  // Other items go by their hashes. Should two that differ share one, another seed is tried.
  int64_t* hashes = context.Scratch<int64_t>(rows.items);
  const auto collides = [=] RX_HD(int64_t i) {
    for (int64_t at = i * width; out[i] < 0 && at < (i + 1) * width; ++at) {
      if (!key_of.Equal(at, at + out[i] * width)) return true;
    }
    return false;
  };
  uint64_t seed = HashSeed();
  do {
    seed = Hash(seed, 1);
    const auto hash_item = [=] RX_HD(int64_t i) {
      uint64_t hash = seed;
      for (int64_t at = i * width; at < (i + 1) * width; ++at) hash = key_of.AddToHash(hash, at);
      hashes[i] = hash;
    };
    ForEach(context, rows.items, hash_item, 64);
    FindRepeats(context, rows, hashes, out);
  } while (FindFirst(context, rows.items, collides) >= 0);
}

inline void Unique(Context& context, Rows input, DType dtype, Result& result) {
  const Splits rows = input.splits;
  CheckPlacesFit(rows);
  int32_t* places = context.Scratch<int32_t>(rows.items);
  uint8_t* is_first = context.Scratch<uint8_t>(rows.items);
  VisitKeys(input.data, dtype,
            [&](auto keys) { FindEqualItems(context, rows, input.width, keys, places); });
  ForEach(context, rows.items, [=] RX_HD(int64_t i) { is_first[i] = places[i] >= 0; });
  Mask(context, {places, rows, 1}, is_first, sizeof(int32_t), result);
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_UNIQUE_H_
