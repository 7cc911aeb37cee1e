#include "kernels/core/ragged/map.h"
#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

namespace ragged_ext {
namespace {

struct CheckElementwiseKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    ElementwiseDims(DimsOf(call.Input(0)), DimsOf(call.Input(1)));
    call.op()->set_output(0, call.Input(0));
  }
};

RX_KERNEL(CheckElementwiseKernel, "CheckElementwise");

}  // namespace
}  // namespace ragged_ext
