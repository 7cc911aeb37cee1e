// What the GPU does with CUB's stable radix sort of a whole array.
#ifndef KERNELS_CORE_CUDA_RADIX_H_
#define KERNELS_CORE_CUDA_RADIX_H_

#include <cub/device/device_radix_sort.cuh>

#include <cstdint>

#include "kernels/core/cuda/launch.h"

RX_BEGIN_TARGET

// The number of bits that numbers below `limit` need; at least one.
inline int BitsBelow(int64_t limit) { return limit <= 2 ? 1 : 64 - __builtin_clzll(limit - 1); }

// Unsigned keys, each with a value. Sorting moves both, and may move the arrays.
template <class Bits>
class Pairs {
 public:
  Pairs(Context& context, int64_t count)
      : context_(context),
        count_(count),
        keys_(context.Scratch<Bits>(count), context.Scratch<Bits>(count)),
        values_(context.Scratch<int64_t>(count), context.Scratch<int64_t>(count)) {}

  Bits* keys() { return keys_.Current(); }
  int64_t* values() { return values_.Current(); }

  void SortByLowBits(int bits) {
    if (count_ == 0) return;
    RunCub(context_, [&](void* memory, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(memory, bytes, keys_, values_, count_, 0, bits,
                                             StreamOf(context_));
    });
  }

 private:
  Context& context_;
  int64_t count_;
  cub::DoubleBuffer<Bits> keys_;
  cub::DoubleBuffer<int64_t> values_;
};

template <class KeyOf>
void GroupByKey(Context& context, KeyOf key_of, int64_t count, int64_t groups, int64_t* order,
                int64_t* splits) {
  const ScratchScope scope(context);
  Pairs<uint64_t> pairs(context, count);
  uint64_t* keys = pairs.keys();
  int64_t* indices = pairs.values();
  Launch(context, count, [=] __device__(int64_t i) { keys[i] = key_of(i), indices[i] = i; });
  pairs.SortByLowBits(BitsBelow(groups));
  keys = pairs.keys(), indices = pairs.values();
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
