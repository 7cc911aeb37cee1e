// The core's views of its inputs and results. Their pointers are in the back end's memory.
#ifndef KERNELS_CORE_OPERANDS_H_
#define KERNELS_CORE_OPERANDS_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/core/splits.h"

namespace ragged_ext {

// clang-format off
enum class DType {
  kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64,
  kHalf, kBFloat16, kFloat, kDouble,
  kStringView,  // Only for sorting on the host.
};
// clang-format on

// An array of int32 or int64.
struct Indices {
  const void* data = nullptr;
  bool wide = true;

  RX_HD int64_t operator[](int64_t i) const {
    return wide ? static_cast<const int64_t*>(data)[i] : static_cast<const int32_t*>(data)[i];
  }
};

// Rows of items, each item `width` elements.
struct Rows {
  const void* data = nullptr;
  Splits splits;
  int64_t width = 1;
};

// A tensor of any rank. levels[d] divides the items of dimension d among those of d - 1, so
// levels[0] has one row, and the items of the last level are the elements.
struct RaggedView {
  // Concat adds the same operand to every row, or the same element to fill an item.
  enum Sharing { kOwnRows, kSameForEachRow, kOneElement };

  const void* data = nullptr;
  std::vector<Splits> levels;
  Sharing sharing = kOwnRows;
};

// Where an algorithm that finds its own sizes puts its result.
class Result {
 public:
  virtual ~Result() = default;
  // Room for the rows + 1 splits of `dimension`, which is 1 for the outermost.
  virtual int64_t* NewSplits(int dimension, int64_t rows) = 0;
  virtual void* NewValues(int64_t items) = 0;
};

// Allocates a result of known size. An algorithm calls it once its input has passed the checks.
using Allocate = std::function<void*()>;

// One value for all rows or items, or one for each.
struct OneOrEach {
  const int64_t* data;
  bool each;

  RX_HD int64_t operator[](int64_t i) const { return data[each ? i : 0]; }
};

// The gradient of a result whose size depends on the data, and so has yet to be checked.
struct Items {
  const void* data;
  int64_t count;
};

}  // namespace ragged_ext

#endif  // KERNELS_CORE_OPERANDS_H_
