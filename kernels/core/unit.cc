// Compiles the op family RX_FAMILY for the back end RX_TARGET. The build sets both.
#include "kernels/core/target.h"

// RAGGED_EXT_ONE_TARGET makes a quicker build, for checks that do not depend on the instructions.
#if !defined(RX_FEATURES) || (defined(__x86_64__) && !defined(RAGGED_EXT_ONE_TARGET))
// clang-format off
#include RX_QUOTE(kernels/core/ragged/RX_FAMILY.h)
// clang-format on
#endif
