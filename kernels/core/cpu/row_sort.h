// The CPU's segmented sort: radix passes from the top bits down, until a group is short enough
// to be ranked by comparing all pairs in vectors. Both steps are stable.
#ifndef KERNELS_CORE_CPU_ROW_SORT_H_
#define KERNELS_CORE_CPU_ROW_SORT_H_

#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/vectors.h"

namespace ragged_ext::RX_TARGET {

template <class Key>
constexpr int kLongestRanked = std::clamp(8 * kLanes<Key>, 16, 64);

// Writes place_of(i) for the keys in sorted order.
template <class Key, class PlaceOf>
inline void RankShort(const Key* keys, int count, const PlaceOf& place_of, int32_t* out) {
  constexpr int kWidth = kLanes<Key>;
  using Lanes = Vec<Key, kWidth>;
  for (int first = 0; first < count; first += kWidth) {
    const int used = Least(kWidth, count - first);
    const Lanes mine = LoadFirst<kWidth>(keys + first, used);
    Lanes ranks{};
    Lanes lead = Iota<Key, kWidth>() + first;  // How far each lane is after key i.
    for (int i = 0; i < count; ++i, lead -= 1) {
      ranks = ((keys[i] < mine) | ((keys[i] == mine) & (lead > 0))) ? ranks + 1 : ranks;
    }
    for (int lane = 0; lane < used; ++lane) out[ranks[lane]] = place_of(first + lane);
  }
}

// Keys with their places, room to move both to, and where the sorted places go.
template <class Key>
struct SortGroup {
  Key *keys, *spare_keys;
  int32_t *places, *spare_places, *out;
  int32_t count;
  int64_t wanted;  // Only so many of the first need be right.

  SortGroup Part(int32_t begin, int32_t end) const {
    return {keys + begin, spare_keys + begin, places + begin, spare_places + begin,
            out + begin,  end - begin,        wanted - begin};
  }
};

// Sorts a short or constant group. Splits any other, and calls `sort` on the parts.
template <class Key, class Sort>
void SortStep(SortGroup<Key> group, const Sort& sort) {
  using Bits = std::make_unsigned_t<Key>;
  const Key* keys = group.keys;
  const int32_t* places = group.places;
  const int32_t count = group.count;
  if (count <= kLongestRanked<Key>) {
    return RankShort(keys, count, [=](int i) { return places[i]; }, group.out);
  }
  Key low = keys[0], high = keys[0];
  for (int32_t i = 0; i < count; ++i) low = Least(low, keys[i]), high = Most(high, keys[i]);
  if (low == high) return void(std::memcpy(group.out, places, count * sizeof(int32_t)));

  constexpr int kMaxDigitBits = 11;
  const Bits range = Bits(high) - Bits(low);
  const int digit_bits = Least(kMaxDigitBits, 32 - __builtin_clz(count));
  const int shift = Most(0, 64 - __builtin_clzll(range) - digit_bits);
  const auto digit = [=](Key key) { return (Bits(key) - Bits(low)) >> shift; };
  const int digits = (range >> shift) + 1;
  int32_t ends[1 << kMaxDigitBits];
  std::memset(ends, 0, digits * sizeof(int32_t));
  for (int32_t i = 0; i < count; ++i) ++ends[digit(keys[i])];
  for (int32_t d = 0, start = 0; d < digits; ++d) start += std::exchange(ends[d], start);
  if (shift == 0) {
    for (int32_t i = 0; i < count; ++i) group.out[ends[digit(keys[i])]++] = places[i];
    return;
  }
  std::swap(group.keys, group.spare_keys);
  std::swap(group.places, group.spare_places);
  for (int32_t i = 0; i < count; ++i) {
    const int32_t target = ends[digit(keys[i])]++;
    group.keys[target] = keys[i];
    group.places[target] = places[i];
  }
  // Neighbouring small parts are ranked together, to fill the vectors.
  for (int32_t d = 0, begin = 0; begin < Least<int64_t>(count, group.wanted); ++d) {
    if (d + 1 < digits && ends[d + 1] - begin <= 16) continue;
    sort(group.Part(begin, ends[d]));
    begin = ends[d];
  }
}

template <class Key>
struct SortSerially {
  void operator()(const SortGroup<Key>& group) const { SortStep(group, *this); }
};

// Writes each row's places in stable ascending order of `keys`, which it may overwrite. Only the
// first `wanted` places of a row need be written.
template <class Key>
void SortRows(Context& context, const Splits& rows, Key* keys, int64_t wanted, int32_t* out) {
  if constexpr (sizeof(Key) == 8) {
    // Ids and timestamps mostly span less than 32 bits, and half the width is twice the speed.
    const int64_t high = Largest(context, rows.items, [=](int64_t i) { return keys[i]; });
    const int64_t low = ~Largest(context, rows.items, [=](int64_t i) { return ~keys[i]; });
    if (uint64_t(high) - low <= INT32_MAX) {
      int32_t* narrow = context.Scratch<int32_t>(rows.items);
      ForEach(context, rows.items, [=](int64_t i) { narrow[i] = keys[i] - low; });
      return SortRows(context, rows, narrow, wanted, out);
    }
  }
  const int64_t spare = rows.longest > kLongestRanked<Key> ? rows.items : 0;
  Key* spare_keys = context.Scratch<Key>(spare);
  int32_t* places = context.Scratch<int32_t>(2 * spare);
  const auto start_group = [=](int64_t row) {
    const int64_t at = rows[row];
    const int32_t count = rows.Length(row);
    for (int32_t i = 0; i < count; ++i) places[at + i] = i;
    return SortGroup<Key>{keys + at, spare_keys + at, places + at, places + spare + at,
                          out + at,  count,           wanted};
  };
  // A row that would keep one thread busy after the others finish is shared among them.
  const int64_t huge = Most<int64_t>(1 << 15, rows.items / (2 * context.Threads()));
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

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_CPU_ROW_SORT_H_
