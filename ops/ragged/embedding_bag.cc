#include "kernels/core/ragged/embedding_bag.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

#define BAG_ARGUMENTS                                    \
  Input("values: Tids")                                  \
      .Input("splits: Tsplits")                          \
      .Input("weights: Tweights")                        \
      .Output("output: T")                               \
      .Attr("T: {" FLOATS "}")                           \
      .Attr("Tids: {int32, int64}")                      \
      .Attr("Tsplits: list({int32, int64}) >= 0")        \
      .Attr("Tweights: list({" FLOATS "}) >= 0")         \
      .Attr("combiner: {'sum', 'mean', 'sqrtn', 'max'}") \
      .Attr("axis: int = 0")

void InferBag(const Inference& op) {
  op.SetOutput(0, BagDims(op.Input("params"), AxisOf(op), op.List("weights")));
}

void InferVariableBag(const Inference& op) {
  const auto* variable = op.context()->input_handle_shapes_and_types(0);
  if (variable == nullptr || variable->empty()) return;
  if (const std::optional<Dims> params = op.DimsOf(variable->front().shape)) {
    op.SetOutput(0, BagDims(*params, AxisOf(op), op.List("weights")));
  }
}

void InferBagGradient(const Inference& op) {
  const Dims item = BagGradientItem(op.Input("gradient"), AxisOf(op), op.List("weights"));
  op.SetOutput(0, Chain({op.Size(1)}, item));
}

void InferDistinctIds(const Inference& op) {
  op.SetOutput(0, {kUnknown});
  op.SetOutput(1, AxisOf(op).values);
}

// `dense_gradient` is for a table whose rows are mostly used, and which is no variable.
REGISTER_OP("RaggedExt>EmbeddingBag")
    .Input("params: Tparams")
    .Attr("Tparams: {" FLOATS "}")
    .BAG_ARGUMENTS.Attr("dense_gradient: bool = false")
    .INFERRED("embedding_bag", InferBag);

// Reads the variable in place. Once it has had a sparse update, an ordinary read copies it whole.
REGISTER_OP("RaggedExt>VariableEmbeddingBag")
    .Input("params: resource")
    .BAG_ARGUMENTS.INFERRED("embedding_bag", InferVariableBag);

// The dense gradient of a table, for any combiner but 'max'.
REGISTER_OP("RaggedExt>EmbeddingBagGrad")
    .Input("gradient: T")
    .Input("table_rows: int64")
    .BAG_ARGUMENTS.INFERRED("embedding_bag", InferBagGradient);

// The rows of a table that the ids name, each once, and each id's index among those.
REGISTER_OP("RaggedExt>DistinctIds")
    .ALONG_AXIS.Input("table_rows: int64")
    .Output("distinct: int64")
    .Output("numbers: int64")
    .Attr("T: {int32, int64}")
    .INFERRED("embedding_bag", InferDistinctIds);

}  // namespace
}  // namespace ragged_ext
