#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferSlice(const Inference& op) {
  const int64_t rows = InferResized(op).outer[0];
  CheckOneOrEach(op.Input("start"), "start", rows, "row");
  CheckOneOrEach(op.Input("stop"), "stop", rows, "row");
}

REGISTER_OP("RaggedExt>Slice")
    .RESIZING_ROWS("output: T")
    .Input("start: int64")
    .Input("stop: int64")
    .Attr("T: type")
    .INFERRED("slice_rows", InferSlice);

REGISTER_OP("RaggedExt>SliceGrad")
    .UNDOING("slice_rows", .Input("start: int64").Input("stop: int64"));

}  // namespace
}  // namespace ragged_ext
