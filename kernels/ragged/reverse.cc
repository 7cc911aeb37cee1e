#include "kernels/core/ragged/reverse.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct ReverseKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    CopiedValues out(call, 0, input.shape.values);
    core::Reverse(call, input.rows, ElementBytes(input.dtype), out.data());
    out.Finish();
  }
};

RX_KERNEL(ReverseKernel, "Reverse");

}  // namespace
}  // namespace ragged_ext
