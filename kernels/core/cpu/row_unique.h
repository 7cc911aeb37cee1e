// Finds the repeats of keys in each row: by comparing all pairs in vectors, or in a hash table.
#ifndef KERNELS_CORE_CPU_ROW_UNIQUE_H_
#define KERNELS_CORE_CPU_ROW_UNIQUE_H_

#include "kernels/core/algorithms/hash.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/vectors.h"

namespace ragged_ext::RX_TARGET {

template <class Key>
inline void FindRepeatsByPairs(const Key* keys, int count, int32_t* out) {
  constexpr int kWidth = kLanes<Key>;
  using Lanes = Vec<Key, kWidth>;
  for (int first = 0; first < count; first += kWidth) {
    const int used = Least(kWidth, count - first);
    const Lanes mine = LoadFirst<kWidth>(keys + first, used);
    Lanes earliest{}, place = Lanes{} + (first + used);
    for (int i = first + used; i-- > 0;) {
      place -= 1;
      earliest = keys[i] == mine ? place : earliest;
    }
    const Lanes steps = earliest - (Iota<Key, kWidth>() + first);
    StoreFirst<kWidth>(out + first, Convert<int32_t, kWidth>(steps < 0 ? steps : earliest), used);
  }
}

// A slot of `table` holds the place of a first occurrence, or all ones.
template <class Key>
void FindRepeatsByTable(const Key* keys, int64_t count, std::vector<uint32_t>& table,
                        int32_t* out) {
  // A sparse table has few collisions, but a large one misses the cache.
  const bool large = count > 1 << 15;
  const int shift = __builtin_clzll(count * (large ? 2 : 6));
  const uint64_t last_slot = ~uint64_t{0} >> shift, seed = HashSeed();
  table.resize(Most<size_t>(table.size(), last_slot + 1));
  uint32_t* slots = table.data();
  std::memset(slots, 0xFF, (last_slot + 1) * sizeof(uint32_t));
  for (int64_t i = 0; i < count; ++i) {
    if (large) Prefetch(slots + (Hash(seed, keys[Least(i + 32, count - 1)]) >> shift), 0);
    const Key key = keys[i];
    uint64_t slot = Hash(seed, key) >> shift;
    // An empty slot stands for this very item, so that only a collision takes a branch.
    uint32_t earliest;
    while (keys[earliest = Least<uint32_t>(slots[slot], i)] != key) slot = (slot + 1) & last_slot;
    slots[slot] = earliest;
    out[i] = earliest < i ? earliest - i : i;
  }
}

// Writes the place of each key that is new to its row, and for any other the negative step to an
// earlier equal.
template <class Key>
void FindRepeats(Context& context, const Splits& rows, const Key* keys, int32_t* out) {
  ForEachStretch(context, rows, 1, 64, [&](Cut from, Cut to) {
    std::vector<uint32_t> table;
    const auto find = [&](int64_t row) {
      const int64_t start = rows[row], count = rows.Length(row);
      if (count <= 6 * kLanes<Key>) return FindRepeatsByPairs(keys + start, count, out + start);
      FindRepeatsByTable(keys + start, count, table, out + start);
    };
    VisitRows(rows, from.row, to.row, find, DoNothing());
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_CPU_ROW_UNIQUE_H_
