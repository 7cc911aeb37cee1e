#if defined(__x86_64__) && !defined(RAGGED_EXT_ONE_TARGET)
#define RX_TARGET avx512
#define RX_VECTOR_BYTES 64
#define RX_FEATURES RX_AVX512_FEATURES
#include "kernels/core/cpu/target.h"
#endif
