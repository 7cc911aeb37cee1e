#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferLocate(const Inference& op) {
  op.SetOutput(0, {SplitAtAxis(op.Input("tuples"), {}, 0).values[0]});
}

// The flat item that index `column` of each tuple names in the row with the tuple's number, which
// is 0 if there are no numbers. `values` gives only the rows.
REGISTER_OP("RaggedExt>Locate")
    .ALONG_AXIS.Input("row_numbers: has_numbers * int64")
    .Input("tuples: Tindices")
    .Output("items: int64")
    .Attr("T: type")
    .Attr("has_numbers: int >= 0")
    .Attr("Tindices: {int32, int64}")
    .Attr("column: int >= 0")
    .INFERRED("gather_nd", InferLocate);

}  // namespace
}  // namespace ragged_ext
