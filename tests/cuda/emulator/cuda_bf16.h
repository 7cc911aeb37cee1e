// CUDA's bfloat16, as plain bits.
#ifndef TESTS_CUDA_EMULATOR_CUDA_BF16_H_
#define TESTS_CUDA_EMULATOR_CUDA_BF16_H_

#include <cstdint>

inline uint16_t __bfloat16_as_ushort(uint16_t bits) { return bits; }

inline uint16_t __float2bfloat16_rn(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const bool rounds_up = (bits & 0xffff) + (bits >> 16 & 1) > 0x8000;
  return value != value ? 0x7fff : (bits >> 16) + rounds_up;
}

#endif  // TESTS_CUDA_EMULATOR_CUDA_BF16_H_
