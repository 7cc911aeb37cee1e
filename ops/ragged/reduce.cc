#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferReduced(const Inference& op) { op.SetOutput(0, AxisOf(op).Reduced()); }

void InferReducedOrEmpty(const Inference& op) {
  InferReduced(op);
  for (const Dims& empty : op.List("empty")) MergeDims(empty, "empty", {}, "a scalar");
}

REGISTER_OP("RaggedExt>Reduce")
    .ALONG_AXIS.Input("empty: has_empty * T")
    .Output("output: T")
    .Attr("T: {" NUMBERS "}")
    .Attr("has_empty: int >= 0")
    .Attr("function: {'reduce_sum', 'reduce_mean', 'reduce_max', 'reduce_min', 'reduce_variance'}")
    .INFERRED("", InferReducedOrEmpty);

REGISTER_OP("RaggedExt>IntegerMean")
    .ALONG_AXIS.Input("empty: has_empty * double")
    .Output("output: double")
    .Attr("T: {int32, int64}")
    .Attr("has_empty: int >= 0")
    .INFERRED("reduce_mean", InferReducedOrEmpty);

REGISTER_OP("RaggedExt>FindExtreme")
    .ALONG_AXIS.Output("output: int64")
    .Attr("T: {" NUMBERS "}")
    .Attr("function: {'argmax', 'argmin'}")
    .INFERRED("", InferReduced);

}  // namespace
}  // namespace ragged_ext
