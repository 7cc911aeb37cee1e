// Small helpers on single numbers, for host and device.
#ifndef KERNELS_CORE_COMMON_SCALARS_H_
#define KERNELS_CORE_COMMON_SCALARS_H_

#include <cstdint>

#include "kernels/core/splits.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

template <class T>
RX_HD T Min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
RX_HD T Max(T a, T b) {
  return b > a ? b : a;
}

RX_HD inline int64_t DivideUp(int64_t a, int64_t b) { return a / b + (a % b != 0); }

RX_HD inline int CountBits(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

RX_HD inline int LeadingZeros(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __clzll(bits);
#else
  return __builtin_clzll(bits | 1) + (bits == 0);
#endif
}

// Asks for memory that will soon be read. A CPU's own prefetcher misses reads that are masked, out
// of order or interleaved. The address need not be valid.
RX_HD inline void Prefetch([[maybe_unused]] const void* data,
                           [[maybe_unused]] int64_t bytes_ahead) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(data) + bytes_ahead));
#endif
}

// The index of the set bit that has `rank` set bits below it.
RX_HD inline int FindBit(uint64_t bits, int64_t rank) {
  int index = 0;
  for (int step = 32; step > 0; step /= 2) {
    if (CountBits(bits & ((uint64_t{1} << (index + step)) - 1)) <= rank) index += step;
  }
  return index;
}

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_SCALARS_H_
