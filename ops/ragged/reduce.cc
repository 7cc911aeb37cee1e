#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

REGISTER_OP("RaggedExt>Reduce")
    .ALONG_AXIS.Input("empty: has_empty * T")
    .Output("output: T")
    .Attr("T: {" NUMBERS "}")
    .Attr("has_empty: int >= 0")
    .Attr(
        "function: {'reduce_sum', 'reduce_mean', 'reduce_max', 'reduce_min', 'reduce_variance', "
        "'reduce_std', 'reduce_prod'}")
    .INFERRED("", InferReducedOrEmpty);

REGISTER_OP("RaggedExt>IntegerMean")
    .ALONG_AXIS.Input("empty: has_empty * double")
    .Output("output: double")
    .Attr("T: {int32, int64}")
    .Attr("has_empty: int >= 0")
    .INFERRED("reduce_mean", InferReducedOrEmpty);

REGISTER_OP("RaggedExt>FindExtreme")
    .ALONG_AXIS.Output("output: int64")
    .Attr("T: {" NUMBERS "}")
    .Attr("function: {'argmax', 'argmin'}")
    .INFERRED("", InferReduced);

}  // namespace
}  // namespace ragged_ext
