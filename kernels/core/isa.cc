#include "kernels/core/isa.h"

#include <cstdlib>
#include <string>

#include "kernels/core/error.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace ragged_ext {
namespace {

Isa ChooseIsa() {
  const std::vector<Isa> supported = SupportedIsas();
  const char* wanted = std::getenv("RAGGED_EXT_ISA");
  if (wanted == nullptr || *wanted == '\0') return supported.back();
  std::string names;
  for (const Isa isa : supported) {
    if (IsaName(isa) == wanted) return isa;
    names += Join(names.empty() ? "" : ", ", IsaName(isa));
  }
  Fail("RAGGED_EXT_ISA is \"", wanted, "\", but this CPU supports only ", names);
}

}  // namespace

std::string_view IsaName(Isa isa) {
  constexpr std::string_view kNames[] = {"scalar", "neon", "avx2", "avx512"};
  return kNames[static_cast<int>(isa)];
}

std::vector<Isa> SupportedIsas() {
  std::vector<Isa> isas = {Isa::kScalar};
#if defined(__aarch64__)
  isas.push_back(Isa::kNeon);
#elif defined(__x86_64__)
  // Not every compiler's __builtin_cpu_supports knows F16C.
  unsigned eax, ebx, ecx = 0, edx;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  if (!((ecx & bit_F16C) && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))) {
    return isas;
  }
  isas.push_back(Isa::kAvx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
      __builtin_cpu_supports("avx512vbmi2")) {
    isas.push_back(Isa::kAvx512);
  }
#endif
  return isas;
}

Isa ActiveIsa() {
  static const Isa isa = ChooseIsa();
  return isa;
}

}  // namespace ragged_ext
