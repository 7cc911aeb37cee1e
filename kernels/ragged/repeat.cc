#include "kernels/core/ragged/repeat.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
struct RepeatKernel : AxisKernel {
  explicit RepeatKernel(Construction* c)
      : AxisKernel(c), per_position(Attribute<bool>(c, "per_position")) {}

  void Run(Call& call, const AxisInput& input) const override {
    const tf::Tensor& repeats = Input(call, "repeats");
    CheckRepeats(DimsOf(repeats), input.rows.splits.items, per_position);
    Resize<kGradient>(call, input, core::Repeat, core::RepeatGradient,
                      Repeats{Data<int64_t>(repeats), repeats.NumElements(), per_position});
  }

  bool per_position;
};

RX_KERNEL(RepeatKernel<false>, "Repeat");
RX_KERNEL(RepeatKernel<true>, "RepeatGrad");

}  // namespace
}  // namespace ragged_ext
