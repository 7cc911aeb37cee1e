#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferLengthsToLast(const Inference& op) { op.SetOutput(0, AxisOf(op).outer); }

void InferSparseSplits(const Inference& op) {
  const std::optional<Dims> shape = op.Constant(1);
  const bool known =
      shape && !shape->empty() && *std::min_element(shape->begin(), shape->end()) >= 0;
  op.SetOutput(0, {known ? Plus(Product({shape->begin(), shape->end() - 1}), 1) : kUnknown});
}

// The length of each row up to its last true value.
REGISTER_OP("RaggedExt>LengthsToLast")
    .ALONG_AXIS.Output("lengths: int64")
    .Attr("T: {bool}")
    .INFERRED("from_padded", InferLengthsToLast);

// The splits of a sparse tensor's last dimension. Its rows must have no gaps.
REGISTER_OP("RaggedExt>SparseSplits")
    .Input("indices: T")
    .Input("dense_shape: int64")
    .Input("count: int64")
    .Output("splits: int64")
    .Attr("T: {int64}")
    .INFERRED("", InferSparseSplits);

}  // namespace
}  // namespace ragged_ext
