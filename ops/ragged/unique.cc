#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferUnique(const Inference& op) {
  op.SetOutput(0, {kUnknown});
  op.SetOutput(1, op.Splits("splits")[0]);
}

REGISTER_OP("RaggedExt>Unique")
    .RESIZING_ROWS("indices: int32")
    .Attr("T: {" ORDERED "}")
    .INFERRED("unique", InferUnique);

}  // namespace
}  // namespace ragged_ext
