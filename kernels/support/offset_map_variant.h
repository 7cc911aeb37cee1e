// An offset map inside a variant: the same bytes as in a string.
#ifndef KERNELS_SUPPORT_OFFSET_MAP_VARIANT_H_
#define KERNELS_SUPPORT_OFFSET_MAP_VARIANT_H_

#include <string>

#include "tensorflow/core/framework/variant.h"
#include "tensorflow/core/framework/variant_encode_decode.h"
#include "tensorflow/core/framework/variant_tensor_data.h"
#include "tensorflow/core/platform/tstring.h"

namespace ragged_ext::text {

struct OffsetMapVariant {
  // Stored with every serialized map.
  static constexpr char kTypeName[] = "ragged_ext::OffsetMap";

  std::string TypeName() const { return kTypeName; }
  void Encode(tensorflow::VariantTensorData* data) const { data->set_metadata(std::string(bytes)); }
  bool Decode(const tensorflow::VariantTensorData& data) {
    bytes = data.metadata_string();
    return true;
  }

  tensorflow::tstring bytes;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_SUPPORT_OFFSET_MAP_VARIANT_H_
