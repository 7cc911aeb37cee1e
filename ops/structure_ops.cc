// Ops on whole ragged tensors: tile, concat and stack, and the alignment behind map_values.
// Op names, inputs and attributes are stored in SavedModels: add to them, but change none.
#include <algorithm>

#include "ops/support/inference.h"

namespace ragged_ext {
namespace {

#define RAGGED_OPERANDS                           \
  Input("splits: Tsplits")                        \
      .Attr("Tsplits: list({int32, int64}) >= 0") \
      .Attr("ragged_ranks: list(int)")            \
      .Attr("row_lengths: list(int)")

// The result's partitions. See EncodeRowLengths for `uniform_lengths`.
#define RAGGED_RESULT                                   \
  Output("output_splits: ragged_rank * Toutput_splits") \
      .Output("uniform_lengths: bool")                  \
      .Attr("ragged_rank: int >= 0")                    \
      .Attr("Toutput_splits: {int32, int64}")

#define CONCAT_OPTIONS                                  \
  Attr("T: type")                                       \
      .Attr("N: int >= 1")                              \
      .Attr("axis: int")                                \
      .Attr("function: {'concat', 'stack'} = 'concat'") \
      .Attr("prepend: bool = false")                    \
      .Attr("append: bool = false")

#define ALIGN_OPTIONS                          \
  Attr("T: list(type)")                        \
      .Attr("broadcast: bool = true")          \
      .Attr("function: string = 'map_values'") \
      .Attr("operand_names: list(string) = []")

Dims TileMultiples(const Inference& op, const Shape& input) {
  const int index = op.context()->num_inputs() - 1;
  const Dims dims = op.MaybeList("multiples")[0].value_or(Dims{kUnknown});
  CheckIsVector(dims, "multiples");
  if (const std::optional<Dims> multiples = op.Constant(index)) {
    CheckMultiples(*multiples);
    return *multiples;
  }
  // Some entries may be known, as in [1, n].
  Inference::Handle partial;
  if (dims[0] <= 256 && op.context()->MakeShapeFromShapeTensor(index, &partial).ok()) {
    if (const std::optional<Dims> multiples = op.DimsOf(partial)) return *multiples;
  }
  if (!input.rank_known) throw Inference::UnknownRank();
  return Dims(input.rank(), kUnknown);
}

void InferTile(const Inference& op) {
  const Shape input = op.Operands([](size_t) { return "input"; })[0];
  const Shape result = TileShape(input, TileMultiples(op, input));
  op.SetOutput(0, result.FlatDims());
  op.SetPartitions(1, result);
}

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

// Output i is the gradient for input i.
void InferLikeInputs(const Inference& op) {
  for (int i = 0; i < op.context()->num_outputs(); ++i) {
    op.context()->set_output(i, op.context()->input(i));
  }
}

REGISTER_OP("RaggedExt>Tile")
    .Input("values: T")
    .RAGGED_OPERANDS.Input("multiples: int64")
    .Output("output: T")
    .Output("output_splits: Tsplits")
    .Output("uniform_lengths: bool")
    .Attr("T: type")
    .SetShapeFn(Infer("tile", InferTile));

REGISTER_OP("RaggedExt>TileGrad")
    .Input("values: T")
    .RAGGED_OPERANDS.Input("multiples: int64")
    .Input("gradient: Tgradient")
    .Output("output: Tgradient")
    .Attr("T: type")
    .Attr("Tgradient: {float, double}")
    .SetShapeFn(Infer("tile", InferLikeInputs));

REGISTER_OP("RaggedExt>Concat")
    .Input("values: N * T")
    .RAGGED_OPERANDS.Output("output: T")
    .RAGGED_RESULT.CONCAT_OPTIONS.SetShapeFn(Infer("concat", InferConcatOp));

REGISTER_OP("RaggedExt>ConcatGrad")
    .Input("values: N * T")
    .RAGGED_OPERANDS.Input("gradient: Tgradient")
    .Output("outputs: N * Tgradient")
    .Attr("ragged_rank: int >= 0")
    .Attr("Tgradient: {half, bfloat16, float, double}")
    .CONCAT_OPTIONS.SetShapeFn(Infer("concat", InferLikeInputs));

// Checks that the operands have one ragged shape, and gives each one's flat values under it.
REGISTER_OP("RaggedExt>Align")
    .Input("values: T")
    .RAGGED_OPERANDS.Output("outputs: T")
    .RAGGED_RESULT.ALIGN_OPTIONS.SetShapeFn(Infer("map_values", InferAlign));

REGISTER_OP("RaggedExt>AlignGrad")
    .Input("values: T")
    .RAGGED_OPERANDS.Input("gradient: Tgradient")
    .Output("output: Tgradient")
    .Attr("ragged_rank: int >= 0")
    .Attr("operand: int >= 0")
    .Attr("Tgradient: {half, bfloat16, float, double}")
    .ALIGN_OPTIONS.SetShapeFn(Infer("map_values", [](const Inference& op) {
      const auto values = op.MaybeList("values");
      const size_t operand = op.Attribute<int64_t>("operand");
      if (operand < values.size() && values[operand]) op.SetOutput(0, *values[operand]);
    }));

REGISTER_OP("RaggedExt>CheckElementwise")
    .Input("result: T")
    .Input("operand: Toperand")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Toperand: type")
    .SetShapeFn(Infer("map_values", [](const Inference& op) {
      const std::optional<Dims> result = op.MaybeList("result")[0];
      const Dims operand = op.Input("operand");
      op.SetOutput(0, ElementwiseDims(result.value_or(operand), operand));
    }));

}  // namespace
}  // namespace ragged_ext
