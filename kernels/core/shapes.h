// The shape rules. Shape functions call them with what is known when tracing, and kernels with
// everything, so that both refuse the same things in the same words.
#ifndef KERNELS_CORE_SHAPES_H_
#define KERNELS_CORE_SHAPES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ragged_ext {

// A size that is unknown, or that differs from row to row.
inline constexpr int64_t kUnknown = -1;

using Dims = std::vector<int64_t>;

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

// A multiple may be kUnknown.
Shape TileShape(const Shape& input, const Dims& multiples);
void CheckMultiples(const Dims& multiples);

struct ConcatOptions {
  int64_t axis;
  bool stack;    // Whether the operands are joined along a new axis.
  bool prepend;  // Whether the first operand goes before each row.
  bool append;
  int64_t ragged_rank;  // The result's.

  bool IsShared(size_t operand, size_t count) const {
    return (prepend && operand == 0) || (append && operand + 1 == count);
  }
};

struct ConcatShape {
  Shape result;
  int axis = 0;
};
ConcatShape InferConcat(const std::vector<Shape>& operands, const ConcatOptions& options);

// The first dimension of a dense operand, after 0, that is not or may not be of size 1.
int EndOfOnes(const Shape& operand);
// Whether an operand is dense and holds, or may hold, one value or one item for each row.
bool IsPerRow(const Shape& operand, int ragged_rank);

// The shape that the operands share, flattened to `ragged_rank`. With `broadcast`, that is all
// dimensions, and scalars and values per row are stretched. Without, only the first
// ragged_rank + 1.
Shape AlignShape(const std::vector<Shape>& operands, int64_t ragged_rank, bool broadcast);
Dims AlignedDims(const Shape& operand, const Shape& common, bool broadcast);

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

Dims SpreadDims(const AxisShape& rows, const Dims& row_values);
Dims TakeDims(const AxisShape& input, const AxisShape& indices);

// Checks that `dims` is that of a scalar, or of `count` values, one for each `what`.
void CheckOneOrEach(const Dims& dims, std::string_view name, int64_t count, std::string_view what);

// As in tf.repeat, a vector of one entry serves for all items.
void CheckRepeats(const Dims& repeats, int64_t items);
void CheckK(int64_t k);

std::vector<AxisShape> PackSegments(const std::vector<Dims>& values,
                                    const std::vector<Dims>& splits);
// The shape [rows, length, ...] of the packed values.
Dims PackDims(const std::vector<AxisShape>& segments, int64_t length);
// The number of items in one of pack's special values, given the shape of an item.
int64_t FillerItems(const Dims& filler, std::string_view name, const Dims& item, bool several);
void CheckRoomForSpecials(int64_t length, int64_t start, int64_t separator, int64_t end,
                          int64_t segments);

Dims BagDims(const Dims& params, const AxisShape& ids, const std::vector<Dims>& weights);

Dims ElementwiseDims(const Dims& result, const Dims& operand);

}  // namespace ragged_ext

#endif  // KERNELS_CORE_SHAPES_H_
