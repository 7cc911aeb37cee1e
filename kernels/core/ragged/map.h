// The shape rule for what the function of map_values returns.
#ifndef KERNELS_CORE_RAGGED_MAP_H_
#define KERNELS_CORE_RAGGED_MAP_H_

#include <algorithm>

#include "kernels/core/shapes.h"

namespace ragged_ext {

inline Dims ElementwiseDims(const Dims& result, const Dims& operand) {
  if (!std::equal(result.begin(), result.end(), operand.begin(), operand.end(),
                  [](int64_t a, int64_t b) { return !Conflict(a, b); })) {
    RefuseShape("fn must give one value for each element, but gave shape ", Describe(result),
                " for flat values of shape ", Describe(operand));
  }
  return MergeDims(result, "", operand, "");
}

}  // namespace ragged_ext

#endif  // KERNELS_CORE_RAGGED_MAP_H_
