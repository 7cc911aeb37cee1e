#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

REGISTER_OP("RaggedExt>Reverse")
    .ALONG_AXIS.Output("output: T")
    .Attr("T: type")
    .INFERRED("reverse", InferUnchanged);

}  // namespace
}  // namespace ragged_ext
