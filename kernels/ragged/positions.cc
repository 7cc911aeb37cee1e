#include "kernels/core/ragged/positions.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct PositionsKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    const Dims& dims = input.shape.values;
    const tf::Tensor& out = call.Output(0, Dims(dims.begin(), dims.begin() + axis_ + 1));
    core::Positions(call, input.rows.splits, out.dtype() == tf::DT_INT64, out.data());
  }
};

RX_KERNEL(PositionsKernel, "Positions");

}  // namespace
}  // namespace ragged_ext
