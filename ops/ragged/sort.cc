#include "kernels/core/ragged/sort.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferSort(const Inference& op) {
  for (const int output : {0, 1}) op.SetOutput(output, AxisOf(op).values);
}

void InferTopK(const Inference& op) {
  InferResized(op);
  MergeDims(op.Input("k"), "k", {}, "a scalar");
  if (const std::optional<Dims> k = op.Constant(2)) CheckK((*k)[0]);
}

// `outer_splits` are only checked, here so that a GPU's host waits once for a whole sort.
REGISTER_OP("RaggedExt>Sort")
    .ALONG_AXIS.Input("outer_splits: Touter_splits")
    .Output("output: T")
    .Output("indices: int32")
    .Attr("T: {" ORDERED "}")
    .Attr("Touter_splits: list({int32, int64}) >= 0")
    .Attr("descending: bool = false")
    .INFERRED("sort", InferSort);

REGISTER_OP("RaggedExt>Argsort")
    .ALONG_AXIS.Output("output: int32")
    .Attr("T: {" ORDERED "}")
    .Attr("descending: bool = false")
    .INFERRED("argsort", InferUnchanged);

REGISTER_OP("RaggedExt>TopK")
    .RESIZING_ROWS("indices: int32")
    .Input("k: int64")
    .Attr("T: {" ORDERED "}")
    .INFERRED("top_k", InferTopK);

}  // namespace
}  // namespace ragged_ext
