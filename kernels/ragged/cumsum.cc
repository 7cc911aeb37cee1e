#include "kernels/core/ragged/cumsum.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct CumsumKernel : AxisKernel {
  explicit CumsumKernel(Construction* c)
      : AxisKernel(c),
        exclusive(Attribute<bool>(c, "exclusive")),
        reverse(Attribute<bool>(c, "reverse")) {}

  void Run(Call& call, const AxisInput& input) const override {
    core::Cumsum(call, input.rows, DTypeOf(input.dtype), exclusive, reverse,
                 call.Output(0, input.shape.values).data());
  }

  bool exclusive, reverse;
};

RX_KERNEL(CumsumKernel, "Cumsum");

}  // namespace
}  // namespace ragged_ext
