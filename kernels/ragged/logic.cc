#include "kernels/core/ragged/logic.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct ReduceBoolsKernel : AxisKernel {
  explicit ReduceBoolsKernel(Construction* c)
      : AxisKernel(c),
        logic(Choice<Logic>(c, "function", {"reduce_sum", "reduce_any", "reduce_all"})) {}

  void Run(Call& call, const AxisInput& input) const override {
    const bool counts = logic == Logic::kCount;
    if (counts != (output_type(0) == tf::DT_INT32)) Fail("only counts are int32");
    int32_t empty = logic == Logic::kAll;
    if (const void* given = ReadEmpty(call))
      empty = counts ? *static_cast<const int32_t*>(given) : *static_cast<const uint8_t*>(given);
    core::ReduceBools(call, input.rows, logic, empty, call.Output(0, input.shape.Reduced()).data());
  }

  Logic logic;
};

RX_KERNEL(ReduceBoolsKernel, "ReduceBools", "empty");

}  // namespace
}  // namespace ragged_ext
