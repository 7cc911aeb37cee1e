// The definitions and shape functions of the ops that find what spans cover.
#include "ops/support/status.h"
#include "ops/text/traced_input.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext::text {
namespace {

using ::tensorflow::shape_inference::InferenceContext;

// Each element of `owners` has spans, and each span gives one element of every output.
void InferFromSpans(InferenceContext* c, const TracedInput& owners) {
  const TracedInput starts(c, "starts", "starts");
  owners.CheckPairsWith(starts);
  starts.CheckSameShape(TracedInput(c, "ends", "ends"));
  for (int i = 0; i < c->num_outputs(); ++i) c->set_output(i, starts.flat);
}

absl::Status SubstrShape(InferenceContext* c) {
  return Guarded("substr", [&] { InferFromSpans(c, TracedInput(c, "input", "input")); });
}

absl::Status FindTokenSpansShape(InferenceContext* c) {
  return Guarded("find_token_spans", [&] {
    TracedInput tokens(c, "token_starts", "token_starts");
    tokens.CheckSameShape(TracedInput(c, "token_ends", "token_ends"));
    tokens.PopRows();
    tokens.name = "the batch of token_starts";
    InferFromSpans(c, tokens);
  });
}

#define RX_OFFSETS_INPUT(name)                   \
  Input(#name ": T" #name)                       \
      .Input(#name "_splits: T" #name "_splits") \
      .Attr("T" #name ": {int32, int64}")        \
      .Attr("T" #name "_splits: list({int32, int64}) >= 0")

REGISTER_OP("RaggedExt>Substr")
    .Input("input: string")
    .Input("input_splits: Tinput_splits")
    .RX_OFFSETS_INPUT(starts)
    .RX_OFFSETS_INPUT(ends)
    .Output("output: string")
    .Attr("Tinput_splits: list({int32, int64}) >= 0")
    .Attr("caller: string = ''")
    .SetShapeFn(SubstrShape);

REGISTER_OP("RaggedExt>FindTokenSpans")
    .RX_OFFSETS_INPUT(token_starts)
    .RX_OFFSETS_INPUT(token_ends)
    .RX_OFFSETS_INPUT(starts)
    .RX_OFFSETS_INPUT(ends)
    .Output("first: Tstarts")
    .Output("stop: Tstarts")
    .Attr("caller: string = ''")
    .SetShapeFn(FindTokenSpansShape);

#undef RX_OFFSETS_INPUT

}  // namespace
}  // namespace ragged_ext::text
