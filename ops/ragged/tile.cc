#include "kernels/core/ragged/tile.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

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

REGISTER_OP("RaggedExt>Tile")
    .Input("values: T")
    .RAGGED_OPERANDS.Input("multiples: int64")
    .Output("output: T")
    .Output("output_splits: Tsplits")
    .Output("uniform_lengths: bool")
    .Attr("T: type")
    .INFERRED("tile", InferTile);

REGISTER_OP("RaggedExt>TileGrad")
    .Input("values: T")
    .RAGGED_OPERANDS.Input("multiples: int64")
    .Input("gradient: Tgradient")
    .Output("output: Tgradient")
    .Attr("T: type")
    .Attr("Tgradient: {float, double}")
    .INFERRED("tile", InferLikeInputs);

}  // namespace
}  // namespace ragged_ext
