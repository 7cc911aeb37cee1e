#if defined(__x86_64__) && !defined(RAGGED_EXT_ONE_TARGET)
#define RX_TARGET avx2
#define RX_VECTOR_BYTES 32
#define RX_FEATURES RX_AVX2_FEATURES
#include "kernels/core/cpu/target.h"
#endif
