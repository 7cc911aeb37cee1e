#include "kernels/core/ragged/concat.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

#define CONCAT_OPTIONS                                  \
  Attr("T: type")                                       \
      .Attr("N: int >= 1")                              \
      .Attr("axis: int")                                \
      .Attr("function: {'concat', 'stack'} = 'concat'") \
      .Attr("prepend: bool = false")                    \
      .Attr("append: bool = false")

void InferConcatOp(const Inference& op) {
  const ConcatOptions options{op.Attribute<int64_t>("axis"),
                              op.Attribute<std::string>("function") == "stack",
                              op.Attribute<bool>("prepend"), op.Attribute<bool>("append"),
                              op.Attribute<int64_t>("ragged_rank")};
  const size_t count = op.Attribute<int64_t>("N");
  const auto name = [&](size_t i) { return ConcatOperandName(options, i, count); };
  const Shape result = InferConcat(op.Operands(name), options).result;
  if (!result.rank_known) return;
  op.SetOutput(0, result.FlatDims());
  op.SetPartitions(1, result);
}

REGISTER_OP("RaggedExt>Concat")
    .Input("values: N * T")
    .RAGGED_OPERANDS.Output("output: T")
    .RAGGED_RESULT.CONCAT_OPTIONS.INFERRED("", InferConcatOp);

REGISTER_OP("RaggedExt>ConcatGrad")
    .Input("values: N * T")
    .RAGGED_OPERANDS.Input("gradient: Tgradient")
    .Output("outputs: N * Tgradient")
    .Attr("ragged_rank: int >= 0")
    .Attr("Tgradient: {half, bfloat16, float, double}")
    .CONCAT_OPTIONS.INFERRED("", InferLikeInputs);

}  // namespace
}  // namespace ragged_ext
