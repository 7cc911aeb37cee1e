#include "kernels/core/ragged/pack_examples.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferPlan(const Inference& op) {
  op.SetOutput(0, {kUnknown});
  op.SetOutput(1, {kUnknown, ExamplePlan::kColumns});
  op.SetOutput(2, {});
  const std::optional<Dims> length = op.Constant(2);
  if (length && length->size() == 1) CheckExampleLength((*length)[0]);
}

void InferPackedExamples(const Inference& op) {
  const Dims item = SplitAtAxis(op.Input("values"), {}, 0).inner;
  const Dims dims = Chain({kUnknown, op.Size(4)}, item);
  op.SetOutput(0, dims);
  for (const int labels : {1, 2})
    op.SetOutput(labels, LabelDims(dims, op.Attribute<bool>("with_labels")));
  for (const Dims& pad : op.List("pad_value")) FillerItems(pad, "pad_value", item, false);
}

// See ExamplePlan for the outputs. `values` gives only the rows.
REGISTER_OP("RaggedExt>PlanExamples")
    .Input("values: T")
    .Input("splits: Tsplits")
    .Input("length: int64")
    .Output("slots: int64")
    .Output("pieces: int64")
    .Output("rows: int64")
    .Attr("T: type")
    .Attr("Tsplits: {int32, int64}")
    .Attr("best_fit: bool = true")
    .INFERRED("pack_examples", InferPlan);

REGISTER_OP("RaggedExt>PackExamples")
    .Input("values: T")
    .Input("slots: int64")
    .Input("pieces: int64")
    .Input("rows: int64")
    .Input("length: int64")
    .Input("pad_value: has_pad_value * T")
    .Output("output: T")
    .Output("segment_ids: int32")
    .Output("positions: int32")
    .Attr("T: type")
    .Attr("has_pad_value: int >= 0")
    .Attr("with_labels: bool = true")
    .INFERRED("pack_examples", InferPackedExamples);

}  // namespace
}  // namespace ragged_ext
