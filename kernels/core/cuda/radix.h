// Groups indices by their keys, with a radix sort of them all.
#ifndef KERNELS_CORE_CUDA_RADIX_H_
#define KERNELS_CORE_CUDA_RADIX_H_

#include <cstdint>

#include "kernels/core/cuda/cub.h"
#include "kernels/core/cuda/launch.h"

RX_BEGIN_TARGET

// The number of bits that numbers below `limit` need; at least one.
inline int BitsBelow(int64_t limit) { return limit <= 2 ? 1 : 64 - __builtin_clzll(limit - 1); }

template <class KeyOf>
void GroupByKey(Context& context, KeyOf key_of, int64_t count, int64_t groups, int64_t* order,
                int64_t* splits) {
  const ScratchScope scope(context);
  Pairs<uint64_t> pairs(context, count);
  uint64_t* keys = pairs.keys;
  int64_t* indices = pairs.values;
  Launch(context, count, [=] __device__(int64_t i) { keys[i] = key_of(i), indices[i] = i; });
  SortByLowBits(context, pairs, BitsBelow(groups));
  keys = pairs.keys, indices = pairs.values;
  Launch(context, Max(count, groups + 1), [=] __device__(int64_t i) {
    if (i < count) order[i] = indices[i];
    if (i > groups) return;
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      keys[middle] < uint64_t(i) ? low = middle + 1 : high = middle;
    }
    splits[i] = low;
  });
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_RADIX_H_
