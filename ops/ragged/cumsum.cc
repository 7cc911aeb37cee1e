#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

REGISTER_OP("RaggedExt>Cumsum")
    .ALONG_AXIS.Output("output: T")
    .Attr("T: {" NUMBERS "}")
    .Attr("exclusive: bool = false")
    .Attr("reverse: bool = false")
    .INFERRED("cumsum", InferUnchanged);

}  // namespace
}  // namespace ragged_ext
