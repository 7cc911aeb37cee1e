// The definition of the op that splits at white space.
#include "ops/text/split.h"
#include "tensorflow/core/framework/op.h"

namespace ragged_ext::text {
namespace {

// Gives a row of tokens for each string of the flattened input.
REGISTER_OP("RaggedExt>SplitWhitespace")
    .Input("input: string")
    .Output("tokens: string")
    .Output("starts: int64")
    .Output("ends: int64")
    .Output("row_splits: Tsplits")
    .Attr("Tsplits: {int32, int64}")
    .Attr("caller: string = ''")
    .SetShapeFn(TokensShape);

}  // namespace
}  // namespace ragged_ext::text
