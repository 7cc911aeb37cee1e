// Finds the first occurrences of keys in each row. On a CPU that is much quicker than a sort.
#ifndef KERNELS_CORE_CPU_ROW_UNIQUE_H_
#define KERNELS_CORE_CPU_ROW_UNIQUE_H_

#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/vectors.h"

namespace ragged_ext::RX_TARGET {

template <class Key>
inline void MarkFirstsByPairs(const Key* keys, int count, uint8_t* is_first) {
  constexpr int kWidth = kLanes<Key>;
  using Lanes = Vec<Key, kWidth>;
  for (int first = 0; first < count; first += kWidth) {
    const int used = Least(kWidth, count - first);
    const Lanes mine = LoadFirst<kWidth>(keys + first, used);
    Lanes earliest{};
    for (int i = first + used; i-- > 0;) earliest = keys[i] == mine ? Lanes{} + i : earliest;
    const Lanes same = earliest == Iota<Key, kWidth>() + first;
    StoreFirst<kWidth>(is_first + first, Convert<uint8_t, kWidth>(same & 1), used);
  }
}

// The seed is an address, which differs between runs, so that no input can be made to collide.
inline uint64_t HashKey(uint64_t key) {
  static const char kSeed = 0;
  const auto product = __uint128_t{key ^ reinterpret_cast<uintptr_t>(&kSeed)} * 0x9E3779B97F4A7C15;
  return (uint64_t(product) ^ uint64_t(product >> 64)) * 0xD6E8FEB86659FD93;
}

// A slot of `table` holds the place of a first occurrence, or -1.
template <class Key>
void MarkFirstsByTable(const Key* keys, int64_t count, std::vector<int32_t>& table,
                       uint8_t* is_first) {
  // A sparse table has few collisions, but a large one misses the cache.
  const int shift = __builtin_clzll(count * (count < 1 << 15 ? 8 : 2) - 1);
  const uint64_t last_slot = ~uint64_t{0} >> shift;
  table.assign(last_slot + 1, -1);
  int32_t* slots = table.data();
  for (int64_t i = 0; i < count; ++i) {
    if (count >= 1 << 15) Prefetch(slots + (HashKey(keys[Least(i + 24, count - 1)]) >> shift), 0);
    const Key key = keys[i];
    uint64_t slot = HashKey(key) >> shift;
    // An empty slot stands for this very item, so that only a collision takes a branch.
    int32_t earliest;
    while (keys[earliest = Least<uint32_t>(slots[slot], i)] != key) slot = (slot + 1) & last_slot;
    slots[slot] = earliest;
    is_first[i] = earliest == i;
  }
}

// Writes each item's place in its row, and whether its key is new to the row.
template <class Key>
void MarkFirstKeys(Context& context, const Splits& rows, const Key* keys, int32_t* places,
                   uint8_t* is_first) {
  ForEachItem(context, rows, [=](int64_t row, int64_t i) { places[i] = i - rows[row]; });
  ForEachStretch(context, rows, 1, 64, [&](Cut from, Cut to) {
    std::vector<int32_t> table;
    const auto mark = [&](int64_t row) {
      const int64_t start = rows[row], count = rows.Length(row);
      if (count <= 6 * kLanes<Key>) return MarkFirstsByPairs(keys + start, count, is_first + start);
      MarkFirstsByTable(keys + start, count, table, is_first + start);
    };
    VisitRows(rows, from.row, to.row, mark, DoNothing());
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_CPU_ROW_UNIQUE_H_
