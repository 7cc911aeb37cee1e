// The definition and shape function of the op that splits at white space.
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext::text {
namespace {

using ::tensorflow::shape_inference::DimensionHandle;
using ::tensorflow::shape_inference::InferenceContext;
using ::tensorflow::shape_inference::ShapeHandle;

absl::Status SplitShape(InferenceContext* c) {
  const ShapeHandle tokens = c->Vector(c->UnknownDim());
  for (int i = 0; i < 3; ++i) c->set_output(i, tokens);
  DimensionHandle splits;
  TF_RETURN_IF_ERROR(c->Add(c->NumElements(c->input(0)), 1, &splits));
  c->set_output(3, c->Vector(splits));
  return absl::OkStatus();
}

// Gives a row of tokens for each string of the flattened input.
REGISTER_OP("RaggedExt>SplitWhitespace")
    .Input("input: string")
    .Output("tokens: string")
    .Output("starts: int64")
    .Output("ends: int64")
    .Output("row_splits: Tsplits")
    .Attr("Tsplits: {int32, int64}")
    .SetShapeFn(SplitShape);

}  // namespace
}  // namespace ragged_ext::text
