#include "kernels/core/ragged/map.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferElementwise(const Inference& op) {
  const Dims operand = op.Input("operand");
  op.SetOutput(0, ElementwiseDims(op.MaybeList("result")[0].value_or(operand), operand));
}

REGISTER_OP("RaggedExt>CheckElementwise")
    .Input("result: T")
    .Input("operand: Toperand")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Toperand: type")
    .INFERRED("map_values", InferElementwise);

}  // namespace
}  // namespace ragged_ext
