// The definitions and shape functions of the ops that look up offsets.
#include <algorithm>
#include <string>
#include <vector>

#include "kernels/core/shapes.h"
#include "kernels/core/text/pairing.h"
#include "ops/support/status.h"
#include "ops/text/offsets.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext::text {
namespace {

using ::tensorflow::shape_inference::InferenceContext;
using ::tensorflow::shape_inference::ShapeHandle;

// What tracing knows of the operand in the inputs INPUT and INPUT_splits.
struct Operand {
  Operand(InferenceContext* c, const std::string& input, std::string_view name) : name(name) {
    std::vector<ShapeHandle> values, splits;
    Check(c->input(input, &values));
    Check(c->input(input + "_splits", &splits));
    flat = values[0];
    rank_known = c->RankKnown(flat);
    for (int i = 0; i < c->Rank(flat); ++i) sizes.push_back(c->Value(c->Dim(flat, i)));
    if (splits.empty() || sizes.empty()) return;
    const int64_t count = c->Rank(splits[0]) == 1 ? c->Value(c->Dim(splits[0], 0)) : kUnknown;
    sizes[0] = kUnknown;
    sizes.insert(sizes.begin(), splits.size(), kUnknown);
    if (count > 0) sizes[0] = count - 1;
  }

  bool MayBeSingle() const {
    return std::all_of(sizes.begin(), sizes.end(),
                       [](int64_t size) { return size == 1 || size == kUnknown; });
  }

  std::string_view name;
  ShapeHandle flat;
  bool rank_known;
  Dims sizes;
};

void CheckKnownPrefix(const Operand& a, const Operand& b) {
  if (a.rank_known && b.rank_known) CheckPrefix(a.name, a.sizes, b.name, b.sizes);
}

absl::Status LookupShape(InferenceContext* c) {
  std::string function;
  TF_RETURN_IF_ERROR(c->GetAttr("function", &function));
  return Guarded(function, [&] {
    const Lookup& lookup = FindLookup(function);
    const bool spans = c->num_outputs() == 2;
    const Operand strings(c, "strings", lookup.strings_name());
    const Operand offsets(c, spans ? "starts" : "offsets", lookup.offsets_name);
    if (!strings.MayBeSingle()) CheckKnownPrefix(strings, offsets);
    c->set_output(0, offsets.flat);
    if (!spans) return;
    const Operand ends(c, "ends", "ends");
    CheckKnownPrefix(offsets, ends);
    CheckKnownPrefix(ends, offsets);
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
