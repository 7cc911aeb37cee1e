// The headers that the algorithms use. A back end includes this before it turns on an instruction
// set, so that no inline function shared with other files is compiled for that set.
#ifndef KERNELS_CORE_ALGORITHMS_PRELUDE_H_
#define KERNELS_CORE_ALGORITHMS_PRELUDE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/core/context.h"
#include "kernels/core/engine.h"
#include "kernels/core/error.h"
#include "kernels/core/splits.h"

#endif  // KERNELS_CORE_ALGORITHMS_PRELUDE_H_
