// Sorts a short row with a bitonic network in vector registers. Each key's top bits and its index
// share one 32-bit word, so a comparison is a minimum and a maximum, and the order is stable.
#ifndef KERNELS_CORE_CPU_NETWORK_H_
#define KERNELS_CORE_CPU_NETWORK_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/common/lanes.h"
#include "kernels/core/common/scalars.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

constexpr int kWordLanes = kLanes<int32_t>;
constexpr int kLongestInNetwork = 8 * kWordLanes;
using Words = Vec<int32_t, kWordLanes>;

// Orders each word with the one whose index differs by the bits of kPartner.
template <int K, int kPartner>
[[gnu::always_inline]] inline void OrderPairs(Words* words) {
  constexpr int N = kWordLanes, kTop = 1 << (31 - __builtin_clz(kPartner));
  Words others[K];
#pragma GCC unroll 8
  for (int k = 0; k < K; ++k) others[k] = SwapLanes<kPartner % N, N>(words[k ^ kPartner / N]);
#pragma GCC unroll 8
  for (int k = 0; k < K; ++k) {
    const Words a = words[k], b = others[k], low = a < b ? a : b, high = a < b ? b : a;
    if constexpr (kTop >= N) {
      words[k] = k * N & kTop ? high : low;
    } else {
      words[k] = BlendLanes<kTop, N>(low, high);
    }
  }
}

// Merges sorted runs into runs of kRun words, and so on until all are one.
template <int K, int kRun = 2, int kStep = kRun>
[[gnu::always_inline]] inline void MergeRuns(Words* words) {
  OrderPairs<K, kStep == kRun ? kRun - 1 : kStep / 2>(words);
  if constexpr (kStep > 2) {
    MergeRuns<K, kRun, kStep / 2>(words);
  } else if constexpr (kRun < K * kWordLanes) {
    MergeRuns<K, 2 * kRun>(words);
  }
}

// Writes the indices in the sorted words, and says whether any two words differ only in those.
template <int K>
[[gnu::noinline]] bool SortWords(const int32_t* given, int count, int32_t* out) {
  constexpr int N = kWordLanes, kIndex = K * N - 1;
  Words words[K], before = Words{} - 1, gap = Words{} + INT32_MAX;
#pragma GCC unroll 8
  for (int k = 0; k < K; ++k) words[k] = LoadFirst<N>(given + k * N, N);
  MergeRuns<K>(words);
#pragma GCC unroll 8
  for (int k = 0; k < K; ++k) {
    const Words differ = (words[k] ^ LanesFrom<N - 1, N>(before, words[k])) & INT32_MAX;
    const Words real = Iota<int32_t, N>() < count - k * N ? differ : gap;
    gap = real < gap ? real : gap;
    before = words[k];
    StoreFirst<N>(out + k * N, words[k] & kIndex, k < K / 2 ? N : Max(0, Min(N, count - k * N)));
  }
  return LaneBits<N>(gap <= kIndex) != 0;
}

template <class Key>
[[gnu::noinline]] void InsertionSort(const Key* keys, int count, int32_t* order) {
  for (int i = 1; i < count; ++i) {
    const int32_t index = order[i];
    int at = i;
    for (; at > 0 && keys[order[at - 1]] > keys[index]; --at) order[at] = order[at - 1];
    order[at] = index;
  }
}

// Writes the stable order of more keys than half of K vectors hold, and reads all K vectors.
// Returns false if no two keys are equal.
template <int K, class Key>
[[gnu::always_inline]] inline bool SortByNetwork(const Key* keys, int count, int32_t* out) {
  using Bits = std::make_unsigned_t<Key>;
  constexpr int N = kLanes<Key>, kSize = K * kWordLanes, kIndexBits = __builtin_ctz(kSize);
  using Keys = Vec<Key, N>;
  const auto smaller = [](auto a, auto b) { return a < b ? a : b; };
  const auto larger = [](auto a, auto b) { return a < b ? b : a; };
  const Keys first = Keys{} + keys[0];
  Keys low = first, high = first;
#pragma GCC unroll 16
  for (int i = 0; i < kSize; i += N) {
    const Keys lanes = Iota<Key, N>() + i < count ? LoadFirst<N>(keys + i, N) : first;
    low = smaller(low, lanes), high = larger(high, lanes);
  }
  const Bits least = FoldLanes<Key, N>(low, smaller);
  const Bits range = FoldLanes<Key, N>(high, larger) - least;
  // Words stay below 2^30, so that none is near the padding or the word before the first.
  const int dropped = Max(0, 64 - __builtin_clzll(range | 1) - (30 - kIndexBits));
  alignas(64) int32_t words[kSize];
#pragma GCC unroll 16
  for (int i = 0; i < kSize; i += N) {
    const auto above = ((Vec<Bits, N>)LoadFirst<N>(keys + i, N) - least) >> dropped;
    const Keys index = Iota<Key, N>() + i, word = (Keys)(above << kIndexBits) | index;
    StoreFirst<N>(words + i, Convert<int32_t, N>(index < count ? word : Keys{} + INT32_MAX), N);
  }
  const bool tied = SortWords<K>(words, count, out);
  if (tied & (dropped > 0)) InsertionSort(keys, count, out);
  return tied;
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_NETWORK_H_
