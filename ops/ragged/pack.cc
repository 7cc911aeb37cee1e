#include "kernels/core/ragged/pack.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferPack(const Inference& op) {
  const std::vector<Dims> values = op.List("values"), splits = op.Splits("splits");
  const std::vector<AxisShape> segments = PackSegments(values, splits);
  MergeDims(op.MaybeList("length")[0].value_or(Dims()), "length", {}, "a scalar");
  const std::optional<Dims> length =
      op.Attribute<bool>("to_longest") ? std::nullopt : op.Constant(2 * values.size());
  const Dims dims = PackDims(segments, length ? std::max((*length)[0], kUnknown) : kUnknown);
  op.SetOutput(0, dims);
  for (const int labels : {1, 2})
    op.SetOutput(labels, LabelDims(dims, op.Attribute<bool>("with_labels")));
  const auto items = [&](const char* name, bool several) -> int64_t {
    const std::vector<Dims> filler = op.List(name);
    return filler.empty() ? 0
                          : FillerItems(filler[0], name, {dims.begin() + 2, dims.end()}, several);
  };
  const int64_t start = items("start", true), separator = items("separator", true);
  const int64_t end = items("end", true);
  items("pad_value", false);
  if (length) CheckRoomForSpecials((*length)[0], start, separator, end, values.size());
}

// Each special value is a list of one tensor, or of none.
#define PACKED_SEGMENTS                      \
  Input("values: N * T")                     \
      .Input("splits: Tsplits")              \
      .Input("length: int64")                \
      .Input("start: has_start * T")         \
      .Input("separator: has_separator * T") \
      .Input("end: has_end * T")             \
      .Input("pad_value: has_pad_value * T") \
      .Attr("N: int >= 1")                   \
      .Attr("T: type")                       \
      .Attr("Tsplits: list({int32, int64})") \
      .Attr("has_start: int >= 0")           \
      .Attr("has_separator: int >= 0")       \
      .Attr("has_end: int >= 0")             \
      .Attr("has_pad_value: int >= 0")       \
      .Attr("pad_left: bool = false")        \
      .Attr("truncate_left: bool = false")   \
      .Attr("waterfall: bool = false")

// `to_longest` overrides `length`.
REGISTER_OP("RaggedExt>Pack")
    .PACKED_SEGMENTS.Output("output: T")
    .Output("mask: bool")
    .Output("segment_ids: int32")
    .Attr("to_longest: bool = false")
    .Attr("with_labels: bool = true")
    .INFERRED("pack", InferPack);

// The segments' gradients. The values and special values give only their shapes.
REGISTER_OP("RaggedExt>PackGrad")
    .PACKED_SEGMENTS.Input("gradient: Tgradient")
    .Output("output: N * Tgradient")
    .Attr("Tgradient: {" FLOATS "}")
    .INFERRED("pack", InferLikeInputs);

}  // namespace
}  // namespace ragged_ext
