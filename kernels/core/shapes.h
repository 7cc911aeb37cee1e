// Shapes, and what the op families' shape rules share. Shape functions call those rules with what
// is known when tracing, and kernels with everything, so both refuse a call in the same words.
#ifndef KERNELS_CORE_SHAPES_H_
#define KERNELS_CORE_SHAPES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/error.h"

namespace ragged_ext {

// A size that is unknown, or that differs from row to row.
inline constexpr int64_t kUnknown = -1;

using Dims = std::vector<int64_t>;

template <class... Parts>
[[noreturn]] void RefuseShape(const Parts&... parts) {
  Fail<InvalidShape>(parts...);
}

// Arithmetic on sizes that may be kUnknown.
int64_t Times(int64_t a, int64_t b);
int64_t Plus(int64_t a, int64_t b);
inline bool Conflict(int64_t a, int64_t b) { return a != kUnknown && b != kUnknown && a != b; }

std::string Describe(const Dims& dims);
Dims Chain(Dims first, const Dims& second);
// The product of the sizes, or kUnknown.
int64_t Product(const Dims& dims);
// All that is known of two shapes that must be equal.
Dims MergeDims(const Dims& a, std::string_view a_name, const Dims& b, std::string_view b_name);
void CheckIsVector(const Dims& dims, std::string_view name);
// The number of rows that splits of this shape divide.
int64_t RowCount(const Dims& splits);

// The shape of a ragged or dense operand or result.
struct Shape {
  std::string name;
  Dims dims;
  Dims counts;          // The number of items in each dimension, over all its rows.
  int ragged_rank = 0;  // Dimensions 1 to ragged_rank have row splits.
  bool rank_known = true;

  int rank() const { return dims.size(); }
  // The dimensions after the ragged ones.
  Dims Inner() const { return {dims.begin() + ragged_rank + 1, dims.end()}; }
  Dims FlatDims() const { return dims.empty() ? dims : Chain({counts[ragged_rank]}, Inner()); }
};

// `rows` and `row_lengths` have one entry for each row partition.
Shape MakeShape(std::string name, const std::optional<Dims>& flat_dims, const Dims& rows,
                const Dims& row_lengths);

std::string Describe(const Shape& shape);
[[noreturn]] void RefuseRanks(const Shape& a, const Shape& b);
void CheckRaggedRank(const Shape& operand, int64_t needed, int64_t ragged_rank, int rank);
// Fills in the counts that follow from uniform sizes.
void CompleteCounts(Shape& shape);

// One dimension on which operands must agree.
class CommonSize {
 public:
  void Add(const Shape& operand, int dimension);
  int64_t size() const { return size_; }
  int64_t count() const { return count_; }

 private:
  const Shape* source_ = nullptr;
  int64_t size_ = kUnknown;
  int64_t count_ = kUnknown;
};

// Flat values around the axis that an op works along: the ragged one if there are row splits.
struct AxisShape {
  Dims values;
  Dims outer;  // The dimensions that count the rows.
  Dims inner;
  int axis;
  bool ragged;

  Dims Reduced() const { return Chain(outer, inner); }
};
AxisShape SplitAtAxis(const Dims& values, const std::vector<Dims>& splits, int64_t axis);

// Checks that `dims` is that of a scalar, or of `count` values, one for each `what`.
void CheckOneOrEach(const Dims& dims, std::string_view name, int64_t count, std::string_view what);

}  // namespace ragged_ext

#endif  // KERNELS_CORE_SHAPES_H_
