#include "kernels/core/ragged/sample.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferRandomOrder(const Inference& op) {
  const AxisShape input = AxisOf(op);
  op.SetOutput(0, {input.values.begin(), input.values.begin() + input.axis + 1});
  CheckSeed(op.Input("seed"));
}

void InferSample(const Inference& op) {
  op.SetOutput(0, Chain(AxisOf(op).outer, {op.Size(op.context()->num_inputs() - 3)}));
  CheckSeed(op.Input("seed"));
}

// `values` gives only the rows.
REGISTER_OP("RaggedExt>RandomOrder")
    .ALONG_AXIS.Input("seed: int64")
    .Output("order: int32")
    .Attr("T: type")
    .INFERRED("shuffle", InferRandomOrder);

// `values` are the excluded ids, sorted within each row.
REGISTER_OP("RaggedExt>SampleExcluding")
    .ALONG_AXIS.Input("count: int64")
    .Input("maxval: int64")
    .Input("seed: int64")
    .Output("output: T")
    .Attr("T: {int32, int64}")
    .INFERRED("sample_excluding", InferSample);

}  // namespace
}  // namespace ragged_ext
