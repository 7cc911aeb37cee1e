// Decides which offsets belong to which string.
#ifndef KERNELS_CORE_TEXT_PAIRING_H_
#define KERNELS_CORE_TEXT_PAIRING_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/core/shapes.h"
#include "kernels/core/splits.h"

namespace ragged_ext::text {

// A ragged or dense shape: how each dimension divides the next. The first has a single row.
struct Nesting {
  std::string_view name;
  std::vector<Splits> dimensions;

  int64_t Count() const { return dimensions.empty() ? 1 : dimensions.back().items; }
};

// The shape of `strings` must be a prefix of that of `offsets`, unless there is a single string.
// Returns the splits of the flat offsets, with a row for each string; they may live in `storage`.
Splits Pair(const Nesting& strings, const Nesting& offsets, std::vector<int64_t>& storage);

void CheckSameShape(const Nesting& a, const Nesting& b);

// Checks what sizes alone can tell of whether `a` is a prefix of `b`, for shape functions too.
void CheckPrefix(std::string_view a_name, const Dims& a, std::string_view b_name, const Dims& b);

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_PAIRING_H_
