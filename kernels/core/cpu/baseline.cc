// The engine for SSE2 or NEON, which every x86-64 or arm64 CPU has, and the choice among engines.
#define RX_TARGET baseline
#define RX_VECTOR_BYTES 16
#include "kernels/core/cpu/target.h"

namespace ragged_ext {

namespace avx2 {
extern const Engine kEngine;
}
namespace avx512 {
extern const Engine kEngine;
}

const Engine& CpuEngine([[maybe_unused]] Isa isa) {
#if defined(__x86_64__) && !defined(RAGGED_EXT_ONE_TARGET)
  if (isa == Isa::kAvx512) return avx512::kEngine;
  if (isa == Isa::kAvx2) return avx2::kEngine;
#endif
  return baseline::kEngine;
}

}  // namespace ragged_ext
