#include "kernels/core/ragged/repeat.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferRepeat(const Inference& op) {
  const int64_t items = InferResized(op).values[0];
  CheckRepeats(op.Input("repeats"), items, op.Attribute<bool>("per_position"));
  const std::optional<Dims> count = op.Input("repeats").empty() ? op.Constant(2) : std::nullopt;
  if (count && (*count)[0] < 0) Fail("repeats must not be negative, but one is ", (*count)[0]);
}

// With `per_position`, every row has as many items as `repeats` has entries.
REGISTER_OP("RaggedExt>Repeat")
    .RESIZING_ROWS("output: T")
    .Input("repeats: int64")
    .Attr("T: type")
    .Attr("per_position: bool = false")
    .INFERRED("repeat", InferRepeat);

REGISTER_OP("RaggedExt>RepeatGrad")
    .Attr("per_position: bool = false")
    .UNDOING("repeat", .Input("repeats: int64"));

}  // namespace
}  // namespace ragged_ext
