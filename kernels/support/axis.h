// What the kernels that work along one axis share.
#ifndef KERNELS_SUPPORT_AXIS_H_
#define KERNELS_SUPPORT_AXIS_H_

#include <string>

#include "kernels/support/call.h"
#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

namespace ragged_ext {

// An input along the axis that an op works on.
struct AxisInput {
  AxisShape shape;
  Rows rows;
  tf::DataType dtype;
};
AxisInput ReadAxis(Call& call, const tf::Tensor& values, const Tensors& splits, int64_t axis,
                   const std::string& what = "the row splits");

// The rows as the core compares them: strings as views.
Rows Comparable(Call& call, const AxisInput& input);

// The input `empty`, a scalar in host memory, or null if there is none.
inline const void* ReadEmpty(const Call& call) {
  const Tensors given = Inputs(call, "empty");
  if (given.empty()) return nullptr;
  MergeDims(DimsOf(*given[0]), "empty", {}, "a scalar");
  return given[0]->data();
}

// An int64 input that is a scalar, or has one entry for each row.
inline OneOrEach ReadByRow(const Call& call, const char* name, const AxisInput& input) {
  const tf::Tensor& tensor = Input(call, name);
  CheckOneOrEach(DimsOf(tensor), name, input.rows.splits.rows, "row");
  return {Data<int64_t>(tensor), tensor.NumElements() != 1};
}

// A kernel whose inputs `values` and `splits` are rows along one axis.
class AxisKernel : public Kernel {
 public:
  explicit AxisKernel(Construction* c)
      : Kernel(c), axis_(c->HasAttr("axis") ? Attribute<int64_t>(c, "axis") : 0) {}

 protected:
  virtual void Run(Call& call, const AxisInput& input) const = 0;

  int64_t axis_;

 private:
  void Run(Call& call) const final {
    Run(call, ReadAxis(call, Input(call, "values"), Inputs(call, "splits"), axis_));
  }
};

// Runs a function of the core that gives the rows new lengths, or the one for its gradient.
template <bool kGradient, class Forward, class Backward, class... Arguments>
void Resize(Call& call, const AxisInput& input, const Forward& forward, const Backward& backward,
            Arguments... arguments) {
  if constexpr (kGradient) {
    const tf::Tensor& gradient = ReadGradient(call, Chain({kUnknown}, input.shape.inner));
    backward(call, input.rows, arguments..., DTypeOf(gradient.dtype()),
             Items{gradient.data(), gradient.dim_size(0)},
             call.Output(0, input.shape.values).data());
  } else {
    RaggedResult result(call, input.shape.inner, 1);
    forward(call, input.rows, arguments..., ElementBytes(input.dtype), result);
    result.Finish();
  }
}

}  // namespace ragged_ext

#endif  // KERNELS_SUPPORT_AXIS_H_
