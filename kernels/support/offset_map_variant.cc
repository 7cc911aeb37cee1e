// Lets TensorFlow move an offset map between devices, and carry one through a differentiated loop.
#include "kernels/support/offset_map_variant.h"

#include "tensorflow/core/framework/variant_op_registry.h"

namespace ragged_ext::text {
namespace {

// TensorFlow's registration macros expect to be inside its namespace.
using namespace tensorflow;
using Direction = tensorflow::VariantDeviceCopyDirection;

// A variant stays on the host wherever its tensor is placed, and a map holds no tensor to move.
absl::Status CopyMap(const OffsetMapVariant& from, OffsetMapVariant* to,
                     const UnaryVariantOpRegistry::AsyncTensorDeviceCopyFn&) {
  *to = from;
  return absl::OkStatus();
}

absl::Status EmptyMap(tensorflow::OpKernelContext*, const OffsetMapVariant&,
                      OffsetMapVariant* zeros) {
  *zeros = {};
  return absl::OkStatus();
}

INTERNAL_REGISTER_UNARY_VARIANT_DEVICE_COPY_FUNCTION(OffsetMapVariant, Direction::HOST_TO_DEVICE,
                                                     CopyMap);
INTERNAL_REGISTER_UNARY_VARIANT_DEVICE_COPY_FUNCTION(OffsetMapVariant, Direction::DEVICE_TO_HOST,
                                                     CopyMap);
INTERNAL_REGISTER_UNARY_VARIANT_DEVICE_COPY_FUNCTION(OffsetMapVariant, Direction::DEVICE_TO_DEVICE,
                                                     CopyMap);
REGISTER_UNARY_VARIANT_UNARY_OP_FUNCTION(tensorflow::ZEROS_LIKE_VARIANT_UNARY_OP, "CPU",
                                         OffsetMapVariant, EmptyMap);
REGISTER_UNARY_VARIANT_UNARY_OP_FUNCTION(tensorflow::ZEROS_LIKE_VARIANT_UNARY_OP, "GPU",
                                         OffsetMapVariant, EmptyMap);

// The gradients of a map are all such empty ones, and a map that is used twice has two.
absl::Status AddMaps(OpKernelContext* op, const OffsetMapVariant& map, const OffsetMapVariant&,
                     OffsetMapVariant* sum) {
  return EmptyMap(op, map, sum);
}

REGISTER_UNARY_VARIANT_BINARY_OP_FUNCTION(ADD_VARIANT_BINARY_OP, "CPU", OffsetMapVariant, AddMaps);
REGISTER_UNARY_VARIANT_BINARY_OP_FUNCTION(ADD_VARIANT_BINARY_OP, "GPU", OffsetMapVariant, AddMaps);

}  // namespace
}  // namespace ragged_ext::text
