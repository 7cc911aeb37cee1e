// The definitions and shape functions of the ops that normalize.
#include "kernels/core/error.h"
#include "kernels/core/text/form.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext::text {
namespace {

using ::tensorflow::shape_inference::InferenceContext;

absl::Status LikeInput(InferenceContext* c) {
  for (int i = 0; i < c->num_outputs(); ++i) c->set_output(i, c->input(0));
  return absl::OkStatus();
}

// It has no kernel. Python reads the default, since running an op at import would start
// TensorFlow's runtime before the user has configured it.
REGISTER_OP("RaggedExt>UnicodeVersion")
    .Attr(Join("version: string = '", UnicodeVersion(), "'"))
    .SetShapeFn(LikeInput);

REGISTER_OP("RaggedExt>Normalize")
    .Input("input: string")
    .Output("output: string")
    .Attr("form: string")
    .Attr("strip_accents: bool")
    .Attr("lowercase: bool = false")
    .Attr("locale: string = ''")
    .Attr("caller: string = ''")
    .SetShapeFn(LikeInput);

REGISTER_OP("RaggedExt>NormalizeWithMap")
    .Input("input: string")
    .Output("output: string")
    .Output("offsets_map: Tmap")
    .Attr("form: string")
    .Attr("strip_accents: bool")
    .Attr("Tmap: {string, variant}")
    .Attr("lowercase: bool = false")
    .Attr("locale: string = ''")
    .Attr("caller: string = ''")
    .SetShapeFn(LikeInput);

}  // namespace
}  // namespace ragged_ext::text
