#include "kernels/core/ragged/mask.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
struct MaskKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    const tf::Tensor& mask = Input(call, "mask");
    MergeDims({input.rows.splits.items}, "the items of data", DimsOf(mask), "mask");
    Resize<kGradient>(call, input, core::Mask, core::MaskGradient, Data<uint8_t>(mask));
  }
};

RX_KERNEL(MaskKernel<false>, "Mask");
RX_KERNEL(MaskKernel<true>, "MaskGrad");

}  // namespace
}  // namespace ragged_ext
