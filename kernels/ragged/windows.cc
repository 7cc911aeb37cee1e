#include "kernels/core/ragged/windows.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct SplitRowsKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    const tf::Tensor& starts = Input(call, "starts");
    MergeDims({input.rows.splits.items}, "the items of input", DimsOf(starts), "starts");
    RaggedResult result(call, {}, 2);
    core::SplitRows(call, input.rows.splits, Data<uint8_t>(starts), result);
    result.Finish();
    call.op()->set_output(0, call.Input(0));
  }
};

struct WindowsKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    RaggedResult result(call, input.shape.inner, 2);
    core::Windows(call, input.rows, ReadByRow(call, "size", input), ReadByRow(call, "step", input),
                  ElementBytes(input.dtype), result);
    result.Finish();
  }
};

RX_KERNEL(SplitRowsKernel, "SplitRows");
RX_KERNEL(WindowsKernel, "Windows");

}  // namespace
}  // namespace ragged_ext
