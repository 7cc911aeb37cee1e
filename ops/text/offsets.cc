// The definitions and shape functions of the ops that look up offsets.
#include <string>

#include "ops/support/status.h"
#include "ops/text/offsets.h"
#include "ops/text/traced_input.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext::text {
namespace {

using ::tensorflow::shape_inference::InferenceContext;

absl::Status LookupShape(InferenceContext* c) {
  std::string function;
  TF_RETURN_IF_ERROR(c->GetAttr("function", &function));
  return Guarded(function, [&] {
    const Lookup& lookup = FindLookup(function);
    const bool spans = c->num_outputs() == 2;
    const TracedInput strings(c, "strings", lookup.strings_name());
    const TracedInput offsets(c, spans ? "starts" : "offsets", lookup.offsets_name);
    strings.CheckPairsWith(offsets);
    c->set_output(0, offsets.flat);
    if (!spans) return;
    const TracedInput ends(c, "ends", "ends");
    offsets.CheckSameShape(ends);
    c->set_output(1, ends.flat);
  });
}

// `function` is one of those in offsets.h, and `strings` are its maps or texts.
REGISTER_OP("RaggedExt>FindOffsets")
    .Input("strings: Tstrings")
    .Input("strings_splits: Tstrings_splits")
    .Input("offsets: Toffsets")
    .Input("offsets_splits: Toffsets_splits")
    .Output("found: Toffsets")
    .Attr("function: string")
    .Attr("Tstrings: {string, variant}")
    .Attr("Tstrings_splits: list({int32, int64}) >= 0")
    .Attr("Toffsets: {int32, int64}")
    .Attr("Toffsets_splits: list({int32, int64}) >= 0")
    .SetShapeFn(LookupShape);

REGISTER_OP("RaggedExt>FindSpans")
    .Input("strings: Tstrings")
    .Input("strings_splits: Tstrings_splits")
    .Input("starts: Tstarts")
    .Input("starts_splits: Tstarts_splits")
    .Input("ends: Tends")
    .Input("ends_splits: Tends_splits")
    .Output("found_starts: Tstarts")
    .Output("found_ends: Tends")
    .Attr("function: string")
    .Attr("Tstrings: {string, variant}")
    .Attr("Tstrings_splits: list({int32, int64}) >= 0")
    .Attr("Tstarts: {int32, int64}")
    .Attr("Tstarts_splits: list({int32, int64}) >= 0")
    .Attr("Tends: {int32, int64}")
    .Attr("Tends_splits: list({int32, int64}) >= 0")
    .SetShapeFn(LookupShape);

}  // namespace
}  // namespace ragged_ext::text
