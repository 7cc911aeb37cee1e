#include <string>

#include "kernels/core/ragged/softmax.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
struct SoftmaxKernel : AxisKernel {
  explicit SoftmaxKernel(Construction* c)
      : AxisKernel(c), logarithm(Attribute<std::string>(c, "function") == "log_softmax") {}

  void Run(Call& call, const AxisInput& input) const override {
    const void* gradient = kGradient ? ReadGradient(call, input.shape.values).data() : nullptr;
    void* out = call.Output(0, input.shape.values).data();
    if (!kGradient) return core::Softmax(call, input.rows, DTypeOf(input.dtype), logarithm, out);
    core::SoftmaxGradient(call, input.rows, DTypeOf(input.dtype), logarithm, gradient, out);
  }

  bool logarithm;
};

struct LogSumExpKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    core::LogSumExp(call, input.rows, DTypeOf(input.dtype), ReadEmpty(call),
                    call.Output(0, input.shape.Reduced()).data());
  }
};

RX_KERNEL(LogSumExpKernel, "LogSumExp", "empty");
RX_KERNEL(SoftmaxKernel<false>, "Softmax");
RX_KERNEL(SoftmaxKernel<true>, "SoftmaxGrad");

}  // namespace
}  // namespace ragged_ext
