// CUDA's half precision, on the host compiler's.
#ifndef TESTS_CUDA_EMULATOR_CUDA_FP16_H_
#define TESTS_CUDA_EMULATOR_CUDA_FP16_H_

#include <cstdint>

inline _Float16 __ushort_as_half(uint16_t bits) { return __builtin_bit_cast(_Float16, bits); }
inline uint16_t __half_as_ushort(_Float16 half) { return __builtin_bit_cast(uint16_t, half); }
inline float __half2float(_Float16 half) { return half; }
inline _Float16 __float2half_rn(float value) { return static_cast<_Float16>(value); }

#endif  // TESTS_CUDA_EMULATOR_CUDA_FP16_H_
