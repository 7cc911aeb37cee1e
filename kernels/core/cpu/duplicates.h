// Finds the repeats of keys in each row: by comparing all pairs in vectors, or in a hash table.
#ifndef KERNELS_CORE_CPU_DUPLICATES_H_
#define KERNELS_CORE_CPU_DUPLICATES_H_

#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "kernels/core/common/hash.h"
#include "kernels/core/cpu/batch.h"
#include "kernels/core/cpu/check.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// The table for a longer row would miss the cache.
constexpr int64_t kLongestInTable = 1 << 16;

// As FindRepeats, for one row. A slot of `table` holds the index of a first occurrence, or all
// ones.
template <class Key>
[[gnu::noinline]] void FindRepeatsByTable(const Key* keys, int64_t count, Reused& table,
                                          int32_t* out) {
  // A sparse table has few collisions, but a large one misses the cache.
  const int shift = __builtin_clzll(Max(count * 3 / 2, Min<int64_t>(count * 6, 65535)) | 1);
  const uint64_t last_slot = ~uint64_t{0} >> shift, seed = HashSeed();
  uint32_t* slots = table.Get<uint32_t>(last_slot + 1);
  std::memset(slots, 0xFF, (last_slot + 1) * sizeof(uint32_t));
  // Hashing a block ahead keeps the products out of the wait after a collision.
  constexpr int64_t kBlock = 64;
  for (int64_t begin = 0; begin < count; begin += kBlock) {
    const int64_t end = Min(count, begin + kBlock);
    uint32_t homes[kBlock];
    for (int64_t i = begin; i < end; ++i)
      Prefetch(slots + (homes[i - begin] = Hash(seed, keys[i]) >> shift), 0);
    for (int64_t i = begin; i < end; ++i) {
      const Key key = keys[i];
      uint64_t slot = homes[i - begin];
      // An empty slot stands for this very item, so that only a collision takes a branch.
      uint32_t earliest;
      while (keys[earliest = Min<uint32_t>(slots[slot], i)] != key) slot = (slot + 1) & last_slot;
      slots[slot] = earliest;
      out[i] = i - (-int64_t{earliest < i} & (2 * i - earliest));
    }
  }
}

// Deals a long row's keys by their hashes into parts that fit the cache. Equal keys meet in one.
template <class Key>
void FindRepeatsInParts(Context& context, const Key* keys, int64_t count, int32_t* out) {
  const int64_t parts = Min<int64_t>(count >> 13, 1024), tasks = Min(context.Threads(), 16);
  const auto part_of = [parts, seed = Hash(HashSeed(), 0)](Key key) {
    return (Hash(seed, key) >> 32) * parts >> 32;
  };
  std::vector<int32_t> places(tasks * parts), starts(parts + 1);
  ForEachShare(context, tasks, count, [&](int64_t task, int64_t begin, int64_t end) {
    const auto local = part_of;
    int32_t* counts = places.data() + task * parts;
    for (int64_t i = begin; i < end; ++i) ++counts[local(keys[i])];
  });
  for (int32_t part = 0, start = 0; part < parts; starts[++part] = start) {
    for (int64_t task = 0; task < tasks; ++task)
      start += std::exchange(places[task * parts + part], start);
  }
  Key* dealt = context.Scratch<Key>(count);
  int32_t* indices = context.Scratch<int32_t>(count);
  ForEachShare(context, tasks, count, [&](int64_t task, int64_t begin, int64_t end) {
    const auto local = part_of;
    int32_t* next = places.data() + task * parts;
    for (int64_t i = begin; i < end; ++i) {
      const int32_t place = next[local(keys[i])]++;
      dealt[place] = keys[i], indices[place] = out[i] = i;
    }
  });
  ForEachShare(context, Min(parts, 4 * tasks), parts, [&](int64_t, int64_t begin, int64_t end) {
    Reused table;
    std::vector<int32_t> steps;
    for (int64_t part = begin; part < end; ++part) {
      const int32_t size = starts[part + 1] - starts[part], *index = indices + starts[part];
      steps.resize(size);
      FindRepeatsByTable(dealt + starts[part], size, table, steps.data());
      for (int32_t i = 0; i < size; ++i) {
        if (steps[i] < 0) out[index[i]] = index[i + steps[i]] - index[i];
      }
    }
  });
}

// As FindRepeats, for up to four keys, by which pairs of them are equal.
constexpr PairTable ListRepeats() {
  PairTable repeats{};
  for (int bits = 0; bits < 64; ++bits) {
    for (int i = 0; i < 4; ++i) {
      repeats[bits][i] = i;
      for (int j = i - 1; j >= 0; --j)
        repeats[bits][i] = PairHolds(bits, j, i) ? j - i : repeats[bits][i];
    }
  }
  return repeats;
}
inline constexpr PairTable kRepeats = ListRepeats();

// As FindRepeats, for the batch's rows that take K vectors or fewer. What lies past a row's end
// comes after each of its keys, and so is never the first equal.
template <int K, class Key>
void FindRepeatsByPairs(const RowBatch<Key>& batch, int32_t* out) {
  constexpr int N = kLanes<Key>;
  if constexpr (K > 1) FindRepeatsByPairs<K - 1>(batch, out);
  if constexpr (K * N > 4) {
    batch.ForEach(Max(4, (K - 1) * N), K * N, [=](const Key* keys, int count, int64_t first) {
      Vec<Key, N> mine[K], earliest[K] = {}, index = Vec<Key, N>{} + K * N;
      for (int a = 0; a < K; ++a) mine[a] = LoadFirst<N>(keys + a * N, N);
#pragma GCC unroll 6
      for (int b = K - 1; b >= 0; --b) {
#pragma GCC unroll 2
        for (int i = N - 1; i >= 0; --i) {
          index -= 1;
#pragma GCC unroll 6
          for (int a = b; a < K; ++a)
            earliest[a] = keys[b * N + i] == mine[a] ? index : earliest[a];
        }
      }
#pragma GCC unroll 6
      for (int a = 0; a < K; ++a) {
        const Vec<Key, N> steps = earliest[a] - (Iota<Key, N>() + a * N);
        StoreFirst<N>(out + first + a * N, Convert<int32_t, N>(steps < 0 ? steps : earliest[a]),
                      a + 1 < K ? N : count - a * N);
      }
    });
  }
}

// Writes the index of each key that is new to its row, and for any other the negative step to
// the first equal.
template <class Key>
void FindRepeats(Context& context, const Splits& rows, MakeKeys<Key> make_keys, int32_t* out) {
  constexpr int kVectors = 6;
  const auto find_short = [=](const RowBatch<Key>& batch) {
    batch.ForEach(0, 4, [=](const Key* keys, int count, int64_t first) {
      const int equal = ComparePairs(keys, count, std::equal_to());
      StoreFirst<4>(out + first, LoadFirst<4>(kRepeats[equal].data(), 4), count);
    });
    FindRepeatsByPairs<kVectors>(batch, out);
  };
  ForEachStretch(context, rows, 1, 64, [&](Cut from, Cut to) {
    Reused memory, table;
    const auto find_long = [&](int64_t row) {
      const int64_t first = rows[row], count = rows.Length(row);
      if (count > kLongestInTable) return;
      Key* keys = memory.Get<Key>(count);
      make_keys(first, count, keys);
      FindRepeatsByTable(keys, count, table, out + first);
    };
    VisitBatches<Key>(rows, from.row, to.row, make_keys, kVectors * kLanes<Key>, find_short,
                      find_long);
  });
  ForEachLongerRow(rows, kLongestInTable, [&](int64_t first, int64_t count) {
    const ScratchScope scope(context);
    Key* keys = context.Scratch<Key>(count);
    ForEachShare(context, CountTasks(context, 16 * count), count,
                 [&](int64_t, int64_t begin, int64_t end) {
                   make_keys(first + begin, end - begin, keys + begin);
                 });
    FindRepeatsInParts(context, keys, count, out + first);
  });
}

// Should two items that differ share a hash, another seed is tried.
template <class Key, class Keys>
void FindRepeatsByHash(Context& context, Splits rows, int64_t width, Keys key_of, int32_t* out) {
  const auto collides = [=](int64_t i) {
    for (int64_t at = i * width; out[i] < 0 && at < (i + 1) * width; ++at) {
      if (!key_of.Equal(at, at + out[i] * width)) return true;
    }
    return false;
  };
  uint64_t seed = HashSeed();
  do {
    seed = Hash(seed, 1);
    const auto hash_item = [=](int64_t i) -> Key {
      uint64_t hash = seed;
      for (int64_t at = i * width; at < (i + 1) * width; ++at) hash = key_of.AddToHash(hash, at);
      return hash >> (64 - 8 * sizeof(Key));
    };
    FindRepeats<Key>(context, rows, KeysFrom(hash_item), out);
  } while (FindFirst(context, rows.items, collides) >= 0);
}

// As FindRepeats, for items of any dtype and width.
template <class Keys>
void FindDuplicates(Context& context, Splits rows, int64_t width, Keys key_of, int32_t* out) {
  if constexpr (Keys::kExact) {
    if (width == 1) return FindRepeats<typename Keys::Key>(context, rows, KeysFrom(key_of), out);
  } else if (double(rows.items) * rows.longest < 1 << 29) {
    // Among so few pairs, hashes of half the width seldom collide.
    return FindRepeatsByHash<int32_t>(context, rows, width, key_of, out);
  }
  FindRepeatsByHash<int64_t>(context, rows, width, key_of, out);
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_DUPLICATES_H_
