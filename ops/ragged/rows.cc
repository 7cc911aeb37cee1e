#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

// Gives back `values` once their row splits have been checked. Without `innermost`, the last splits
// are left to the op that will read them.
REGISTER_OP("RaggedExt>CheckRows")
    .Input("values: T")
    .Input("splits: Tsplits")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tsplits: list({int32, int64})")
    .Attr("operand: string = 'input'")
    .Attr("innermost: bool = true")
    .INFERRED("", InferLikeInputs);

}  // namespace
}  // namespace ragged_ext
