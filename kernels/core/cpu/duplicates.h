// Finds the repeats of keys in each row: by comparing all pairs in vectors, or in a hash table.
#ifndef KERNELS_CORE_CPU_DUPLICATES_H_
#define KERNELS_CORE_CPU_DUPLICATES_H_

#include <cstdint>
#include <cstring>
#include <iterator>
#include <vector>

#include "kernels/core/common/hash.h"
#include "kernels/core/common/lanes.h"
#include "kernels/core/cpu/check.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

template <class Key>
inline void FindRepeatsByPairs(const Key* keys, int count, int32_t* out) {
  constexpr int kWidth = kLanes<Key>;
  using Lanes = Vec<Key, kWidth>;
  for (int first = 0; first < count; first += kWidth) {
    const int used = Min(kWidth, count - first);
    const Lanes mine = LoadFirst<kWidth>(keys + first, used);
    Lanes earliest{}, index = Lanes{} + (first + used);
    for (int i = first + used; i-- > 0;) {
      index -= 1;
      earliest = keys[i] == mine ? index : earliest;
    }
    const Lanes steps = earliest - (Iota<Key, kWidth>() + first);
    StoreFirst<kWidth>(out + first, Convert<int32_t, kWidth>(steps < 0 ? steps : earliest), used);
  }
}

// Looks at the `count` keys at the rising indices index_of(0), index_of(1) and so on. A slot of
// `table` holds the index of a first occurrence, or all ones.
template <class Key, class IndexOf>
void FindRepeatsByTable(const Key* keys, int64_t count, IndexOf index_of,
                        std::vector<uint32_t>& table, int32_t* out) {
  // A sparse table has few collisions, but a large one misses the cache.
  const bool large = count > 1 << 15;
  const int shift = __builtin_clzll(count * (large ? 2 : 6));
  const uint64_t last_slot = ~uint64_t{0} >> shift, seed = HashSeed();
  table.resize(Max<size_t>(table.size(), last_slot + 1));
  uint32_t* slots = table.data();
  std::memset(slots, 0xFF, (last_slot + 1) * sizeof(uint32_t));
  for (int64_t n = 0; n < count; ++n) {
    if (large) Prefetch(slots + (Hash(seed, keys[index_of(Min(n + 32, count - 1))]) >> shift), 0);
    const int64_t i = index_of(n);
    const Key key = keys[i];
    uint64_t slot = Hash(seed, key) >> shift;
    // An empty slot stands for this very item, so that only a collision takes a branch.
    uint32_t earliest;
    while (keys[earliest = Min<uint32_t>(slots[slot], i)] != key) slot = (slot + 1) & last_slot;
    slots[slot] = earliest;
    out[i] = earliest < i ? earliest - i : i;
  }
}

// Threads share one row by the hashes of its keys, so that equal keys meet in one table.
template <class Key>
void FindRepeatsInHugeRow(Context& context, const Key* keys, int64_t count, int32_t* out) {
  const uint64_t parts = Min(context.Threads(), 8), seed = Hash(HashSeed(), 0);
  ForEachShare(context, parts, parts, [&](uint64_t part, int64_t, int64_t) {
    const auto is_mine = [=](int64_t i) {
      return (Hash(seed, keys[i]) >> 32) * parts >> 32 == part;
    };
    std::vector<uint32_t> mine, table;
    mine.reserve(count / parts + count / 64);
    uint32_t block[512];
    for (int64_t begin = 0; begin < count; begin += std::size(block)) {
      uint32_t* end = block;
      const int64_t last = Min<int64_t>(count, begin + std::size(block));
      for (int64_t i = begin; i < last; ++i) *end = i, end += is_mine(i);
      mine.insert(mine.end(), block, end);
    }
    const auto index_of = [indices = mine.data()](int64_t n) { return indices[n]; };
    if (!mine.empty()) FindRepeatsByTable(keys, mine.size(), index_of, table, out);
  });
}

// Writes the index of each key that is new to its row, and for any other the negative step to
// the first equal.
template <class Key>
void FindRepeats(Context& context, const Splits& rows, const Key* keys, int32_t* out) {
  // A huge row is more than one thread's share.
  const int64_t huge = Max<int64_t>(rows.items / context.Threads(), 1 << 17);
  ForEachStretch(context, rows, 1, 64, [&](Cut from, Cut to) {
    std::vector<uint32_t> table;
    const auto find = [&](int64_t row) {
      const int64_t start = rows[row], count = rows.Length(row);
      if (count <= 6 * kLanes<Key>) return FindRepeatsByPairs(keys + start, count, out + start);
      if (count > huge) return;
      FindRepeatsByTable(keys + start, count, [](int64_t n) { return n; }, table, out + start);
    };
    VisitRows(rows, from.row, to.row, find, DoNothing());
  });
  for (int64_t item = 0; rows.longest > huge && item < rows.items; item += huge) {
    const int64_t row = rows.RowOf(item), start = rows[row], count = rows.Length(row);
    if (count > huge && item - start < huge) {
      FindRepeatsInHugeRow(context, keys + start, count, out + start);
    }
  }
}

// As FindRepeats, for items of any dtype and width.
template <class Keys>
void FindDuplicates(Context& context, Splits rows, int64_t width, Keys key_of, int32_t* out) {
  const ScratchScope scope(context);
  if (Keys::kExact && width == 1) {
    auto* keys = context.Scratch<typename Keys::Key>(rows.items);
    ForEach(context, rows.items, [=](int64_t i) { keys[i] = key_of(i); });
    return FindRepeats(context, rows, keys, out);
  }
  // Other items go by their hashes. Should two that differ share one, another seed is tried.
  int64_t* hashes = context.Scratch<int64_t>(rows.items);
  const auto collides = [=](int64_t i) {
    for (int64_t at = i * width; out[i] < 0 && at < (i + 1) * width; ++at) {
      if (!key_of.Equal(at, at + out[i] * width)) return true;
    }
    return false;
  };
  uint64_t seed = HashSeed();
  do {
    seed = Hash(seed, 1);
    const auto hash_item = [=](int64_t i) {
      uint64_t hash = seed;
      for (int64_t at = i * width; at < (i + 1) * width; ++at) hash = key_of.AddToHash(hash, at);
      hashes[i] = hash;
    };
    ForEach(context, rows.items, hash_item, 64);
    FindRepeats(context, rows, hashes, out);
  } while (FindFirst(context, rows.items, collides) >= 0);
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_DUPLICATES_H_
