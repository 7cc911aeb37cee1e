// The CPU's segmented sort: radix passes from the top bits down, until a group is short enough
// to be ranked by comparing all pairs in vectors. Both steps are stable.
#ifndef KERNELS_CORE_CPU_SORT_H_
#define KERNELS_CORE_CPU_SORT_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/core/common/lanes.h"
#include "kernels/core/cpu/check.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

template <class Key>
constexpr int kLongestRanked = std::clamp(8 * kLanes<Key>, 16, 64);

// Writes index_of(i) for the keys in sorted order.
template <class Key, class IndexOf>
inline void RankShort(const Key* keys, int count, const IndexOf& index_of, int32_t* out) {
  constexpr int kWidth = kLanes<Key>;
  using Lanes = Vec<Key, kWidth>;
  for (int first = 0; first < count; first += kWidth) {
    const int used = Min(kWidth, count - first);
    const Lanes mine = LoadFirst<kWidth>(keys + first, used);
    Lanes ranks{};
    Lanes lead = Iota<Key, kWidth>() + first;  // How far each lane is after key i.
    for (int i = 0; i < count; ++i, lead -= 1) {
      ranks = ((keys[i] < mine) | ((keys[i] == mine) & (lead > 0))) ? ranks + 1 : ranks;
    }
    for (int lane = 0; lane < used; ++lane) out[ranks[lane]] = index_of(first + lane);
  }
}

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

// Sorts a short or constant group. Splits any other, and calls `sort` on the parts.
template <class Key, class Sort>
void SortStep(SortGroup<Key> group, const Sort& sort) {
  using Bits = std::make_unsigned_t<Key>;
  const Key* keys = group.keys;
  const int32_t* indices = group.indices;
  const int32_t count = group.count;
  if (count <= kLongestRanked<Key>) {
    return RankShort(keys, count, [=](int i) { return indices[i]; }, group.out);
  }
  Key low = keys[0], high = keys[0];
  for (int32_t i = 0; i < count; ++i) low = Min(low, keys[i]), high = Max(high, keys[i]);
  if (low == high) return void(std::memcpy(group.out, indices, count * sizeof(int32_t)));

  constexpr int kMaxDigitBits = 11;
  const Bits range = Bits(high) - Bits(low);
  const int digit_bits = Min(kMaxDigitBits, 32 - __builtin_clz(count));
  const int shift = Max(0, 64 - __builtin_clzll(range) - digit_bits);
  const auto digit = [=](Key key) { return (Bits(key) - Bits(low)) >> shift; };
  const int digits = (range >> shift) + 1;
  int32_t ends[1 << kMaxDigitBits];
  std::memset(ends, 0, digits * sizeof(int32_t));
  for (int32_t i = 0; i < count; ++i) ++ends[digit(keys[i])];
  for (int32_t d = 0, start = 0; d < digits; ++d) start += std::exchange(ends[d], start);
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
  // Neighbouring small parts are ranked together, to fill the vectors.
  for (int32_t d = 0, begin = 0; begin < Min<int64_t>(count, group.wanted); ++d) {
    if (d + 1 < digits && ends[d + 1] - begin <= 16) continue;
    sort(group.Part(begin, ends[d]));
    begin = ends[d];
  }
}

template <class Key>
struct SortSerially {
  void operator()(const SortGroup<Key>& group) const { SortStep(group, *this); }
};

// Writes each row's indices in stable ascending order of `keys`, which it may overwrite. Only the
// first `wanted` indices of a row need be written.
template <class Key>
void SortKeys(Context& context, const Splits& rows, Key* keys, int64_t wanted, int32_t* out) {
  if constexpr (sizeof(Key) == 8) {
    // Ids and timestamps mostly span less than 32 bits, and half the width is twice the speed.
    const int64_t high = Largest(context, rows.items, [=](int64_t i) { return keys[i]; });
    const int64_t low = ~Largest(context, rows.items, [=](int64_t i) { return ~keys[i]; });
    if (uint64_t(high) - low <= INT32_MAX) {
      int32_t* narrow = context.Scratch<int32_t>(rows.items);
      ForEach(context, rows.items, [=](int64_t i) { narrow[i] = keys[i] - low; });
      return SortKeys(context, rows, narrow, wanted, out);
    }
  }
  const int64_t spare = rows.longest > kLongestRanked<Key> ? rows.items : 0;
  Key* spare_keys = context.Scratch<Key>(spare);
  int32_t* indices = context.Scratch<int32_t>(2 * spare);
  const auto start_group = [=](int64_t row) {
    const int64_t at = rows[row];
    const int32_t count = rows.Length(row);
    for (int32_t i = 0; i < count; ++i) indices[at + i] = i;
    return SortGroup<Key>{keys + at, spare_keys + at, indices + at, indices + spare + at,
                          out + at,  count,           wanted};
  };
  // A row that would keep one thread busy after the others finish is shared among them.
  const int64_t huge = Max<int64_t>(1 << 15, rows.items / (2 * context.Threads()));
  const auto sort_row = [=](int64_t row) {
    const int64_t count = rows.Length(row);
    if (count <= kLongestRanked<Key>) {
      RankShort(keys + rows[row], count, [](int i) { return i; }, out + rows[row]);
    } else if (count <= huge) {
      SortSerially<Key>()(start_group(row));
    }
  };
  ForEachRow(context, rows, 128, sort_row);
  for (int64_t row = 0; rows.longest > huge && row < rows.rows; ++row) {
    if (rows.Length(row) <= huge) continue;
    std::vector<SortGroup<Key>> parts;
    SortStep(start_group(row), [&](const SortGroup<Key>& part) { parts.push_back(part); });
    context.ParallelFor(parts.size(), [&](int64_t i) { SortSerially<Key>()(parts[i]); });
  }
}

// Orders the runs of strings that share a key.
template <class Keys>
void SettleTies(Context& context, const Splits& rows, Keys key_of, const int64_t* keys,
                bool descending, int32_t* order) {
  const auto settle = [&](int64_t row) {
    const int64_t start = rows[row];
    const auto less = [values = key_of.values + start, descending](int32_t a, int32_t b) {
      return values[descending ? b : a] < values[descending ? a : b];
    };
    const auto tied = [keys = keys + start](int32_t a, int32_t b) { return keys[a] == keys[b]; };
    int32_t *first = order + start, *const end = order + rows[row + 1];
    while ((first = std::adjacent_find(first, end, tied)) != end) {
      int32_t* last = std::find_if_not(first, end, [&](int32_t at) { return tied(*first, at); });
      if (!std::is_sorted(first, last, less)) std::stable_sort(first, last, less);
      first = last;
    }
  };
  ForEachRow(context, rows, 128, settle);
}

template <class Keys>
void SortRows(Context& context, const Splits& rows, Keys key_of, bool descending, int64_t wanted,
              int32_t* out) {
  using Key = typename Keys::Key;
  const ScratchScope scope(context);
  Key* keys = context.Scratch<Key>(rows.items);
  const Key flip = descending ? -1 : 0;
  const auto make_key = [=](int64_t i) { keys[i] = key_of(i) ^ flip; };
  ForEach(context, rows.items, make_key, Keys::kExact ? 8 : 64);
  SortKeys(context, rows, keys, Keys::kExact ? wanted : rows.longest, out);
  if constexpr (!Keys::kExact) {
    // The sort overwrites the keys of long rows.
    if (rows.longest > kLongestRanked<Key>) ForEach(context, rows.items, make_key, 64);
    SettleTies(context, rows, key_of, keys, descending, out);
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
