#include "kernels/core/ragged/slice.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
struct SliceKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    const auto bound = [&](const char* name) {
      CheckOneOrEach(DimsOf(Input(call, name)), name, input.rows.splits.rows, "row");
      return OneOrEachOf(Input(call, name));
    };
    Resize<kGradient>(call, input, core::Slice, core::SliceGradient, bound("start"), bound("stop"));
  }
};

RX_KERNEL(SliceKernel<false>, "Slice");
RX_KERNEL(SliceKernel<true>, "SliceGrad");

}  // namespace
}  // namespace ragged_ext
