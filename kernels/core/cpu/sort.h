// The CPU's segmented sort: radix passes from the top bits down, until a group is short enough for
// a network, or fits the cache and needs only a few passes from the bottom up. All are stable.
#ifndef KERNELS_CORE_CPU_SORT_H_
#define KERNELS_CORE_CPU_SORT_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/core/cpu/batch.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/network.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

constexpr int kMaxDigitBits = 11;

// Keys with their indices, room to move both to, and where the sorted indices go.
template <class Key>
struct SortGroup {
  Key *keys, *spare_keys;
  int32_t *indices, *spare_indices, *out;
  int32_t count;
  int64_t wanted;  // Only so many of the first need be right.

  SortGroup Part(int32_t begin, int32_t end) const {
    return {keys + begin, spare_keys + begin, indices + begin, spare_indices + begin,
            out + begin,  end - begin,        wanted - begin};
  }
};

// Turns each digit's count into the place of its first key.
inline void CountsToStarts(int32_t* counts, int digits) {
  for (int32_t d = 0, start = 0; d < digits; ++d) start += std::exchange(counts[d], start);
}

// Sorts keys that are less than 2^bits above `low`, in two or three passes.
template <class Key>
[[gnu::noinline]] void SortFromBottom(SortGroup<Key> group, Key low, int bits) {
  using Bits = std::make_unsigned_t<Key>;
  const int passes = bits > 2 * kMaxDigitBits ? 3 : 2, step = DivideUp(bits, passes);
  const Bits mask = (1 << step) - 1;
  int32_t next[3][1 << kMaxDigitBits];
  for (int pass = 0; pass < passes; ++pass) std::fill_n(next[pass], 1 << step, 0);
  for (int32_t i = 0; i < group.count; ++i) {
    const Bits above = group.keys[i] = Bits(group.keys[i]) - Bits(low);
    ++next[0][above & mask], ++next[1][above >> step & mask];
    if (passes == 3) ++next[2][above >> 2 * step];
  }
  for (int pass = 0; pass < passes; ++pass) {
    CountsToStarts(next[pass], 1 << step);
    const int shift = pass * step;
    for (int32_t i = 0; i < group.count; ++i) {
      const Key key = group.keys[i];
      const int32_t target = next[pass][Bits(key) >> shift & mask]++;
      if (pass + 1 == passes) {
        group.out[target] = group.indices[i];
      } else {
        group.spare_keys[target] = key, group.spare_indices[target] = group.indices[i];
      }
    }
    std::swap(group.keys, group.spare_keys);
    std::swap(group.indices, group.spare_indices);
  }
}

// Drops most of the keys that cannot be wanted. With one part for each wanted key, no wanted key is
// larger than the largest of the parts' smallest.
template <class Key>
[[gnu::noinline]] void DropUnwanted(SortGroup<Key>& group) {
  Key* keys = group.keys;
  const int32_t count = group.count, size = count / group.wanted;
  Key bound = std::numeric_limits<Key>::min();
  for (int64_t part = 0; part < group.wanted; ++part) {
    Key smallest = keys[part * size];
    for (int64_t i = part * size; i < (part + 1) * size; ++i) smallest = Min(smallest, keys[i]);
    bound = Max(bound, smallest);
  }
  int32_t kept = 0;
  for (int64_t begin = 0; begin < count; begin += 32) {
    const int64_t end = Min<int64_t>(begin + 32, count);
    Key found = end - begin < 32;
    if (!found) {
      for (int i = 0; i < 32; ++i) found |= keys[begin + i] <= bound;
    }
    for (int64_t i = begin; found && i < end; ++i) {
      const Key key = keys[i];
      keys[kept] = key, group.indices[kept] = group.indices[i];
      kept += key <= bound;
    }
  }
  group.count = kept;
}

// Calls visit(K) with each number of vectors that a network may have.
template <class Visit>
[[gnu::always_inline]] inline void ForEachNetwork(const Visit& visit) {
  visit(std::integral_constant<int, 1>()), visit(std::integral_constant<int, 2>());
  visit(std::integral_constant<int, 4>()), visit(std::integral_constant<int, 8>());
}

// Sorts a short, narrow or constant group. Splits any other, and calls `sort` on the parts.
template <class Key>
[[gnu::noinline]] void SortStep(SortGroup<Key> group, BodyRef<const SortGroup<Key>&> sort) {
  using Bits = std::make_unsigned_t<Key>;
  if (group.wanted <= 0) return;
  if (group.count > kLongestInNetwork && group.count / 16 > group.wanted) DropUnwanted(group);
  const Key* keys = group.keys;
  const int32_t* indices = group.indices;
  const int32_t count = group.count;
  if (count <= kLongestInNetwork) {
    // A copy, since a network reads past the last key, where another thread may be writing.
    Key own[kLongestInNetwork];
    std::copy_n(keys, count, own);
    ForEachNetwork([&](auto vectors) {
      if (count > vectors / 2 * kWordLanes && count <= vectors * kWordLanes)
        SortByNetwork<vectors>(own, count, group.out);
    });
    for (int32_t i = 0; i < count; ++i) group.out[i] = indices[group.out[i]];
    return;
  }
  Key low = keys[0], high = keys[0];
  for (int32_t i = 0; i < count; ++i) low = Min(low, keys[i]), high = Max(high, keys[i]);
  if (low == high) return void(std::memcpy(group.out, indices, count * sizeof(int32_t)));

  const Bits range = Bits(high) - Bits(low);
  const int bits = 64 - __builtin_clzll(range);
  // Each pass has its counts to clear and add up, which too few keys would not repay.
  if (bits > kMaxDigitBits && bits <= 3 * kMaxDigitBits && count <= 1 << 15 &&
      count >= (bits > 2 * kMaxDigitBits ? 1 << DivideUp(bits, 3) : 1 << DivideUp(bits, 2)) / 3) {
    return SortFromBottom(group, low, bits);
  }
  const int digit_bits = Min(kMaxDigitBits, 32 - __builtin_clz(count));
  const int shift = Max(0, bits - digit_bits);
  const auto digit = [=](Key key) { return (Bits(key) - Bits(low)) >> shift; };
  const int digits = (range >> shift) + 1;
  int32_t ends[1 << kMaxDigitBits];
  std::memset(ends, 0, digits * sizeof(int32_t));
  for (int32_t i = 0; i < count; ++i) ++ends[digit(keys[i])];
  CountsToStarts(ends, digits);
  if (shift == 0) {
    for (int32_t i = 0; i < count; ++i) group.out[ends[digit(keys[i])]++] = indices[i];
    return;
  }
  std::swap(group.keys, group.spare_keys);
  std::swap(group.indices, group.spare_indices);
  for (int32_t i = 0; i < count; ++i) {
    const int32_t target = ends[digit(keys[i])]++;
    group.keys[target] = keys[i];
    group.indices[target] = indices[i];
  }
  // Neighbouring small parts are sorted together, to fill the vectors.
  for (int32_t d = 0, begin = 0; begin < Min<int64_t>(count, group.wanted); ++d) {
    if (d + 1 < digits && ends[d + 1] - begin <= Max(16, 4 * kWordLanes)) continue;
    sort(group.Part(begin, ends[d]));
    begin = ends[d];
  }
}

template <class Key>
struct SortSerially {
  void operator()(const SortGroup<Key>& group) const { SortStep<Key>(group, *this); }
};

// The order of up to four keys, by which earlier ones are larger than which later ones.
constexpr PairTable ListOrders() {
  PairTable orders{};
  for (int bits = 0; bits < 64; ++bits) {
    for (int i = 0; i < 4; ++i) {
      int rank = i;
      for (int j = 0; j < 4; ++j)
        rank += j < i ? -PairHolds(bits, j, i) : j > i && PairHolds(bits, i, j);
      orders[bits][rank] = i;
    }
  }
  return orders;
}
inline constexpr PairTable kOrders = ListOrders();

// Orders a row's indices that have equal keys, given those keys, their count and the first item.
template <class Key>
using SettleTies = BodyRef<const Key*, int64_t, int64_t>;

template <class Key>
void SortBatch(const RowBatch<Key>& batch, const SettleTies<Key>* settle, int32_t* out) {
  batch.ForEach(0, 4, [=](const Key* keys, int count, int64_t first) {
    const int larger = ComparePairs(keys, count, std::greater());
    StoreFirst<4>(out + first, LoadFirst<4>(kOrders[larger].data(), 4), count);
    if (settle && ComparePairs(keys, count, std::equal_to())) (*settle)(keys, count, first);
  });
  ForEachNetwork([&](auto vectors) {
    const auto sort = [=](const Key* keys, int count, int64_t first) {
      const bool tied = SortByNetwork<decltype(vectors)::value>(keys, count, out + first);
      if (settle && tied) (*settle)(keys, count, first);
    };
    batch.ForEach(Max(4, vectors / 2 * kWordLanes), vectors * kWordLanes, sort);
  });
}

// Room to sort one long row.
template <class Key>
struct SortRoom {
  static int64_t Bytes(int64_t count) { return count * (2 * sizeof(Key) + 8); }

  SortRoom(void* bytes, int64_t count)
      : size(count),
        keys(static_cast<Key*>(bytes)),
        indices(reinterpret_cast<int32_t*>(keys + 2 * size)) {}

  void Fill(MakeKeys<Key> make_keys, int64_t first, int32_t begin, int32_t end) const {
    make_keys(first + begin, end - begin, keys + begin);
    std::iota(indices + begin, indices + end, begin);
  }
  SortGroup<Key> Group(int32_t* out, int64_t wanted) const {
    return {keys, keys + size, indices, indices + size, out, int32_t(size), wanted};
  }

  int64_t size;
  Key* keys;
  int32_t* indices;
};

// Writes each row's indices in stable ascending order of their keys. Only the first `wanted`
// indices of a row need be written.
template <class Key>
void SortKeys(Context& context, const Splits& rows, MakeKeys<Key> make_keys,
              const SettleTies<Key>* settle, int64_t wanted, int32_t* out) {
  // A row that would keep one thread busy after the others finish is shared among them.
  const int64_t huge =
      Max<int64_t>(1 << 15, Min<int64_t>(1 << 20, rows.items / (2 * context.Threads())));
  const auto settle_long = [&](const SortRoom<Key>& room, int64_t first, int64_t count) {
    if (!settle) return;
    make_keys(first, count, room.keys);  // The sort has overwritten them.
    (*settle)(room.keys, count, first);
  };
  ForEachStretch(context, rows, 1, 64, [&](Cut from, Cut to) {
    Reused memory;
    const auto sort_long = [&](int64_t row) {
      const int64_t first = rows[row], count = rows.Length(row);
      if (count > huge) return;
      const SortRoom<Key> room(memory.Get<char>(SortRoom<Key>::Bytes(count)), count);
      room.Fill(make_keys, first, 0, count);
      SortSerially<Key>()(room.Group(out + first, wanted));
      settle_long(room, first, count);
    };
    const auto sort_short = [=](const RowBatch<Key>& batch) { SortBatch(batch, settle, out); };
    VisitBatches<Key>(rows, from.row, to.row, make_keys, kLongestInNetwork, sort_short, sort_long);
  });
  ForEachLongerRow(rows, huge, [&](int64_t first, int64_t count) {
    const ScratchScope scope(context);
    const SortRoom<Key> room(context.ScratchBytes(SortRoom<Key>::Bytes(count)), count);
    ForEachShare(
        context, CountTasks(context, 16 * count), count,
        [&](int64_t, int64_t begin, int64_t end) { room.Fill(make_keys, first, begin, end); });
    std::vector<SortGroup<Key>> parts;
    SortStep<Key>(room.Group(out + first, wanted),
                  [&](const SortGroup<Key>& part) { parts.push_back(part); });
    context.ParallelFor(parts.size(), [&](int64_t i) { SortSerially<Key>()(parts[i]); });
    settle_long(room, first, count);
  });
}

template <class Keys>
void SortRows(Context& context, const Splits& rows, Keys key_of, bool descending, int64_t wanted,
              int32_t* out) {
  using Key = typename Keys::Key;
  const auto make_keys =
      KeysFrom([key_of, flip = -Key{descending}](int64_t i) -> Key { return key_of(i) ^ flip; });
  if constexpr (Keys::kExact) {
    SortKeys<Key>(context, rows, make_keys, nullptr, wanted, out);
  } else {
    const auto order_ties = [=](const Key* keys, int64_t count, int64_t start) {
      const auto less = [=](int32_t a, int32_t b) {
        return key_of.Exact(start + (descending ? b : a)) <
               key_of.Exact(start + (descending ? a : b));
      };
      const auto tied = [=](int32_t a, int32_t b) { return keys[a] == keys[b]; };
      int32_t *first = out + start, *const end = first + count;
      while ((first = std::adjacent_find(first, end, tied)) != end) {
        int32_t* last = std::find_if_not(first, end, [&](int32_t at) { return tied(*first, at); });
        if (!std::is_sorted(first, last, less)) std::stable_sort(first, last, less);
        first = last;
      }
    };
    const SettleTies<Key> settle = order_ties;
    SortKeys<Key>(context, rows, make_keys, &settle, rows.longest, out);
  }
}

// A counting sort.
template <class KeyOf>
void GroupByKey(Context&, KeyOf key_of, int64_t count, int64_t groups, int64_t* order,
                int64_t* splits) {
  std::fill_n(splits, groups + 1, 0);
  int64_t* next = splits + 1;
  for (int64_t i = 0; i < count; ++i) ++next[key_of(i)];
  for (int64_t key = 0, start = 0; key < groups; ++key) start += std::exchange(next[key], start);
  for (int64_t i = 0; i < count; ++i) order[next[key_of(i)]++] = i;
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_SORT_H_
