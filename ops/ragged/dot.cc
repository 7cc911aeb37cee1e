#include "kernels/core/ragged/dot.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

#define PRODUCT_OF(first, second) \
  Input(first ": T")              \
      .Input("splits: Tsplits")   \
      .Input(second ": T")        \
      .Output("output: T")        \
      .Attr("T: {" FLOATS "}")    \
      .Attr("Tsplits: {int32, int64}")

void InferDot(const Inference& op) {
  op.SetOutput(0,
               DotShape(op.Input("items"), op.Splits("splits")[0], op.Input("queries")).Weights());
}

void InferWeightedSum(const Inference& op) {
  op.SetOutput(
      0,
      WeightedSumShape(op.Input("items"), op.Splits("splits")[0], op.Input("weights")).Vectors());
}

void InferOuterProduct(const Inference& op) {
  const ProductShape shape = OuterShape(op.Input("weights"), op.Splits("splits")[0],
                                        op.Input("vectors"), op.Attribute<bool>("shared"));
  op.SetOutput(0, shape.Items());
}

// See ProductShape for the shapes.
REGISTER_OP("RaggedExt>Dot").PRODUCT_OF("items", "queries").INFERRED("dot", InferDot);

REGISTER_OP("RaggedExt>WeightedSum")
    .PRODUCT_OF("items", "weights")
    .INFERRED("weighted_sum", InferWeightedSum);

// Each item's weight times its row's vector; with `shared`, added up over the heads.
REGISTER_OP("RaggedExt>OuterProduct")
    .PRODUCT_OF("weights", "vectors")
    .Attr("shared: bool")
    .INFERRED("dot", InferOuterProduct);

}  // namespace
}  // namespace ragged_ext
