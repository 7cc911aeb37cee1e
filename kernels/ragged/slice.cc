#include "kernels/core/ragged/slice.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
struct SliceKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    Resize<kGradient>(call, input, core::Slice, core::SliceGradient,
                      ReadByRow(call, "start", input), ReadByRow(call, "stop", input));
  }
};

RX_KERNEL(SliceKernel<false>, "Slice");
RX_KERNEL(SliceKernel<true>, "SliceGrad");

}  // namespace
}  // namespace ragged_ext
