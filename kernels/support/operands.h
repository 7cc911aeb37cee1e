// Reads a kernel's inputs into the core's types, checking all that the core will rely on.
#ifndef KERNELS_SUPPORT_OPERANDS_H_
#define KERNELS_SUPPORT_OPERANDS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "kernels/core/operands.h"
#include "kernels/core/shapes.h"
#include "kernels/support/call.h"
#include "ops/support/layout.h"

namespace ragged_ext {

using Tensors = absl::InlinedVector<const tf::Tensor*, 4>;

Tensors Inputs(const Call& call, std::string_view name);
inline const tf::Tensor& Input(const Call& call, std::string_view name) {
  return *Inputs(call, name)[0];
}

Dims DimsOf(const tf::Tensor& tensor);
std::vector<Dims> DimsOf(const Tensors& tensors);
DType DTypeOf(tf::DataType dtype);
int ElementBytes(tf::DataType dtype);
Indices IndicesOf(const tf::Tensor& tensor);
// The value of an int64 scalar in host memory.
int64_t ScalarInput(const Call& call, std::string_view name);

// The input `gradient`, which must have the shape of the op's result.
const tf::Tensor& ReadGradient(const Call& call, const Dims& result_dims);

// Checks int32 or int64 row splits over `items` values. `what` names them in an error.
Splits ReadSplits(Call& call, const tf::Tensor& splits, int64_t items, const std::string& what);
std::string SplitsName(const std::string& operand, int dimension);
// Checks the splits of dimensions 1, 2 and so on of an operand, the last over `items` values.
void CheckNestedSplits(Call& call, const Tensors& splits, int64_t items,
                       const std::string& operand);

Layout ReadLayout(Construction* construction);

// The inputs `values` and `splits` of an op on whole ragged tensors.
class Operands {
 public:
  template <class Name>
  Operands(Call& call, const Layout& layout, const Name& name)
      : call_(call), values_(Inputs(call, "values")), splits_(Inputs(call, "splits")) {
    const std::vector<Dims> dims = DimsOf(values_);
    shapes_ = layout.Shapes({dims.begin(), dims.end()}, DimsOf(splits_), name);
  }

  const std::vector<Shape>& shapes() const { return shapes_; }
  const tf::Tensor& values(size_t i) const { return *values_[i]; }

  // Checks the splits, once for each buffer, and describes every dimension.
  std::vector<RaggedView> ReadViews();

  // Refuses operands a and b if their rows differ in a dimension from 1 to `last`.
  void MatchRows(const std::vector<RaggedView>& views, size_t a, size_t b, int last) const;

  // Makes `splits` an output: the input that they came from, where its dtype allows.
  void OutputSplits(int index, const Splits& splits) const;

 private:
  void CheckPartitions();

  Call& call_;
  Tensors values_, splits_;
  std::vector<Shape> shapes_;
  std::vector<Splits> checked_;  // One for each of splits_.
};

}  // namespace ragged_ext

#endif  // KERNELS_SUPPORT_OPERANDS_H_
