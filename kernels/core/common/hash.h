// A seeded hash of words, for host and device.
#ifndef KERNELS_CORE_COMMON_HASH_H_
#define KERNELS_CORE_COMMON_HASH_H_

#include <cstdint>

#include "kernels/core/splits.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// An address, which differs between runs, so that no input can be made to collide.
inline uint64_t HashSeed() {
  static const char kAnchor = 0;
  return reinterpret_cast<uintptr_t>(&kAnchor);
}

// Adds a word to a hash, or to a seed.
RX_HD inline uint64_t Hash(uint64_t hash, uint64_t word) {
  const auto product = __uint128_t{hash ^ word} * 0x9E3779B97F4A7C15;
  return (uint64_t(product) ^ uint64_t(product >> 64)) * 0xD6E8FEB86659FD93;
}

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_HASH_H_
