#include "kernels/core/ragged/unique.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct UniqueKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    RaggedResult result(call, {}, 1);
    core::Unique(call, Comparable(call, input), DTypeOf(input.dtype), result);
    result.Finish();
  }
};

RX_KERNEL(UniqueKernel, "Unique");

}  // namespace
}  // namespace ragged_ext
