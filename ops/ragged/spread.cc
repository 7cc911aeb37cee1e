#include "kernels/core/ragged/spread.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferSpread(const Inference& op) {
  op.SetOutput(0, SpreadDims(AxisOf(op), op.Input("row_values")));
}

// Repeats each row's item along the row: the adjoint of a sum, or of a mean. `values` gives only
// the rows.
REGISTER_OP("RaggedExt>Spread")
    .ALONG_AXIS.Input("row_values: Trow")
    .Output("output: Trow")
    .Attr("T: type")
    .Attr("Trow: type")
    .Attr("mean: bool = false")
    .INFERRED("reduce_sum", InferSpread);

}  // namespace
}  // namespace ragged_ext
