#include <string>

#include "kernels/core/ragged/reduce.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct ReduceKernel : AxisKernel {
  explicit ReduceKernel(Construction* c)
      : AxisKernel(c),
        reduction(c->HasAttr("function")
                      ? Choice<Reduction>(c, "function",
                                          {"reduce_sum", "reduce_mean", "reduce_max", "reduce_min",
                                           "reduce_variance", "reduce_std", "reduce_prod"})
                      : Reduction::kIntegerMean) {}

  void Run(Call& call, const AxisInput& input) const override {
    const void* empty = ReadEmpty(call);
    core::Reduce(call, input.rows, DTypeOf(input.dtype), reduction, empty,
                 call.Output(0, input.shape.Reduced()).data());
  }

  Reduction reduction;
};

struct FindExtremeKernel : AxisKernel {
  explicit FindExtremeKernel(Construction* c)
      : AxisKernel(c), largest(Attribute<std::string>(c, "function") == "argmax") {}

  void Run(Call& call, const AxisInput& input) const override {
    core::FindExtreme(call, input.rows, DTypeOf(input.dtype), largest,
                      Data<int64_t>(call.Output(0, input.shape.Reduced())));
  }

  bool largest;
};

RX_KERNEL(ReduceKernel, "Reduce", "empty");
RX_KERNEL(ReduceKernel, "IntegerMean", "empty");
RX_KERNEL(FindExtremeKernel, "FindExtreme");

}  // namespace
}  // namespace ragged_ext
