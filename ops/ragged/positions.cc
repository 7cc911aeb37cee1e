#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferPositions(const Inference& op) {
  const AxisShape input = AxisOf(op);
  op.SetOutput(0, {input.values.begin(), input.values.begin() + input.axis + 1});
}

// `values` gives only the rows.
REGISTER_OP("RaggedExt>Positions")
    .ALONG_AXIS.Output("output: out_type")
    .Attr("T: type")
    .Attr("out_type: {int32, int64} = DT_INT32")
    .INFERRED("positions", InferPositions);

}  // namespace
}  // namespace ragged_ext
