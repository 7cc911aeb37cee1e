#include "kernels/core/ragged/take.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

#define TAKE_INDICES                        \
  Input("indices: Tindices")                \
      .Input("index_splits: Tindex_splits") \
      .Attr("T: type")                      \
      .Attr("Tindices: {int32, int64}")     \
      .Attr("Tindex_splits: list({int32, int64}) >= 0")

void InferTake(const Inference& op) {
  const AxisShape input = AxisOf(op);
  op.SetOutput(0, TakeDims(input, AxisOf(op, "indices", "index_splits")));
  for (const Dims& given : op.List("fallback")) CheckDefault(given, input.inner);
}

void InferTakeRows(const Inference& op) {
  const Dims indices = op.MaybeList("indices")[0].value_or(Dims{kUnknown});
  CheckIsVector(indices, "indices");
  op.SetOutput(1, {Plus(indices[0], 1)});
  op.SetOutput(0, Chain({kUnknown}, SplitAtAxis(op.Input("values"), op.Splits("splits"), 0).inner));
}

// `fallback`, if there is one, is the result for an index outside its row. Without `from_end`,
// every negative index is outside.
REGISTER_OP("RaggedExt>Take")
    .ALONG_AXIS.TAKE_INDICES.Input("fallback: Tfallback")
    .Output("output: T")
    .Attr("Tfallback: list(type) >= 0 = []")
    .Attr("from_end: bool = true")
    .INFERRED("take_along_axis", InferTake);

// With `distinct`, no item was taken twice.
REGISTER_OP("RaggedExt>TakeGrad")
    .ALONG_AXIS.TAKE_INDICES.Input("gradient: Tgradient")
    .Output("output: Tgradient")
    .Attr("Tgradient: {float, double}")
    .Attr("has_fallback: bool = false")
    .Attr("distinct: bool = false")
    .INFERRED("take_along_axis", InferUnchanged);

REGISTER_OP("RaggedExt>TakeRows")
    .RESIZING_ROWS("output: T")
    .Input("indices: Tindices")
    .Attr("T: type")
    .Attr("Tindices: {int32, int64}")
    .INFERRED("take_along_axis", InferTakeRows);

}  // namespace
}  // namespace ragged_ext
