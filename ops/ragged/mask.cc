#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferMask(const Inference& op) {
  MergeDims({InferResized(op).values[0]}, "the items of data", op.Input("mask"), "mask");
}

REGISTER_OP("RaggedExt>Mask")
    .RESIZING_ROWS("output: T")
    .Input("mask: bool")
    .Attr("T: type")
    .INFERRED("boolean_mask", InferMask);

REGISTER_OP("RaggedExt>MaskGrad").UNDOING("boolean_mask", .Input("mask: bool"));

}  // namespace
}  // namespace ragged_ext
