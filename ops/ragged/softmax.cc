#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

REGISTER_OP("RaggedExt>Softmax")
    .ALONG_AXIS.Output("output: T")
    .Attr("T: {" FLOATS "}")
    .Attr("function: {'softmax', 'log_softmax'}")
    .INFERRED("", InferUnchanged);

REGISTER_OP("RaggedExt>LogSumExp")
    .ALONG_AXIS.Input("empty: has_empty * T")
    .Output("output: T")
    .Attr("T: {" FLOATS "}")
    .Attr("has_empty: int >= 0")
    .INFERRED("reduce_logsumexp", InferReducedOrEmpty);

// `values` is the result of the softmax.
REGISTER_OP("RaggedExt>SoftmaxGrad")
    .ALONG_AXIS.Input("gradient: T")
    .Output("output: T")
    .Attr("T: {" FLOATS "}")
    .Attr("function: {'softmax', 'log_softmax'}")
    .INFERRED("", InferUnchanged);

}  // namespace
}  // namespace ragged_ext
