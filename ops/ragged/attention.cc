#include "kernels/core/ragged/attention.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

// Without `values` the keys serve, and without `scale` it is 1 / sqrt(the keys' width).
#define ATTENTION_ARGUMENTS                \
  Input("keys: T")                         \
      .Input("splits: Tsplits")            \
      .Input("queries: T")                 \
      .Input("values: has_values * T")     \
      .Input("scale: has_scale * float64") \
      .Attr("T: {" FLOATS "}")             \
      .Attr("Tsplits: {int32, int64}")     \
      .Attr("has_values: int >= 0")        \
      .Attr("has_scale: int >= 0")

void InferAttention(const Inference& op) {
  const AttentionShape shape(op.Input("keys"), op.Splits("splits")[0], op.Input("queries"),
                             op.List("values"), op.List("scale"));
  op.SetOutput(0, shape.values.Vectors());
  op.SetOutput(1, shape.Totals());
}

void InferAttentionGradient(const Inference& op) {
  Inference::Context* context = op.context();
  for (int i = 0; i < context->num_outputs(); ++i) {
    context->set_output(i, context->input(i == 0 ? 0 : i + 1));
  }
}

// `totals` is for the gradient. See AttentionShape.
REGISTER_OP("RaggedExt>AttentionPool")
    .ATTENTION_ARGUMENTS.Output("output: T")
    .Output("totals: float64")
    .INFERRED("attention_pool", InferAttention);

REGISTER_OP("RaggedExt>AttentionPoolGrad")
    .ATTENTION_ARGUMENTS.Input("result: T")
    .Input("totals: float64")
    .Input("gradient: T")
    .Output("of_keys: T")
    .Output("of_queries: T")
    .Output("of_values: has_values * T")
    .INFERRED("attention_pool", InferAttentionGradient);

}  // namespace
}  // namespace ragged_ext
