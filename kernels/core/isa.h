// The choice of vector instructions, made at run time so that one build runs on any CPU.
#ifndef KERNELS_CORE_ISA_H_
#define KERNELS_CORE_ISA_H_

#include <string_view>
#include <vector>

// The features behind each x86 choice, for target attributes and pragmas.
#define RX_AVX2_FEATURES "avx2,bmi,bmi2,fma,f16c,popcnt"
#define RX_AVX512_FEATURES \
  "avx2,bmi,bmi2,fma,f16c,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2"

namespace ragged_ext {

enum class Isa { kScalar, kNeon, kAvx2, kAvx512 };

std::string_view IsaName(Isa isa);

// What this CPU can run, slowest first.
std::vector<Isa> SupportedIsas();

// The fastest supported choice, or the one that RAGGED_EXT_ISA names.
Isa ActiveIsa();

}  // namespace ragged_ext

#endif  // KERNELS_CORE_ISA_H_
