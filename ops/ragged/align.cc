#include <algorithm>
#include <iterator>

#include "kernels/core/ragged/align.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

#define ALIGN_OPTIONS                          \
  Attr("T: list(type)")                        \
      .Attr("broadcast: bool = true")          \
      .Attr("function: string = 'map_values'") \
      .Attr("operand_names: list(string) = []")

void InferAlign(const Inference& op) {
  const auto names = op.Attribute<std::vector<std::string>>("operand_names");
  const auto operands = op.Operands([&](size_t i) { return AlignOperandName(names, i); });
  std::vector<Shape> ranked;
  std::copy_if(operands.begin(), operands.end(), std::back_inserter(ranked),
               [](const Shape& operand) { return operand.rank_known; });
  const int64_t ragged_rank = op.Attribute<int64_t>("ragged_rank");
  // A ragged operand settles the rank, whatever that of the others.
  const auto settles = [&](const Shape& s) {
    return s.ragged_rank == ragged_rank && ragged_rank > 0;
  };
  if (ranked.size() < operands.size() && std::none_of(ranked.begin(), ranked.end(), settles))
    return;
  const bool broadcast = op.Attribute<bool>("broadcast");
  const Shape common = AlignShape(ranked, ragged_rank, broadcast);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].rank_known) op.SetOutput(i, AlignedDims(operands[i], common, broadcast));
  }
  op.SetPartitions(operands.size(), common);
}

void InferAlignGradient(const Inference& op) {
  const auto values = op.MaybeList("values");
  const size_t operand = op.Attribute<int64_t>("operand");
  if (operand < values.size() && values[operand]) op.SetOutput(0, *values[operand]);
}

// Checks that the operands have one ragged shape, and gives each one's flat values under it.
REGISTER_OP("RaggedExt>Align")
    .Input("values: T")
    .RAGGED_OPERANDS.Output("outputs: T")
    .RAGGED_RESULT.ALIGN_OPTIONS.INFERRED("", InferAlign);

REGISTER_OP("RaggedExt>AlignGrad")
    .Input("values: T")
    .RAGGED_OPERANDS.Input("gradient: Tgradient")
    .Output("output: Tgradient")
    .Attr("ragged_rank: int >= 0")
    .Attr("operand: int >= 0")
    .Attr("Tgradient: {half, bfloat16, float, double}")
    .ALIGN_OPTIONS.INFERRED("", InferAlignGradient);

}  // namespace
}  // namespace ragged_ext
