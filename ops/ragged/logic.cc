#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

// The result is int32 for 'reduce_sum', and otherwise bool.
REGISTER_OP("RaggedExt>ReduceBools")
    .ALONG_AXIS.Input("empty: has_empty * out_type")
    .Output("output: out_type")
    .Attr("T: {bool}")
    .Attr("has_empty: int >= 0")
    .Attr("function: {'reduce_sum', 'reduce_any', 'reduce_all'}")
    .Attr("out_type: {int32, bool}")
    .INFERRED("", InferReducedOrEmpty);

}  // namespace
}  // namespace ragged_ext
