#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferMergeRows(const Inference& op) {
  op.SetOutput(0, {op.Size(2)});
  op.SetOutput(1, {Plus(op.Size(3), 1)});
  op.SetOutput(2, {});
}

void InferGroup(const Inference& op) {
  InferLikeInputs(op);
  op.SetOutput(1, {Plus(op.Size(1), 1)});
}

void InferOverlay(const Inference& op) {
  op.SetOutput(1, op.Splits("groups")[0]);
  op.SetOutput(0, Chain({kUnknown}, SplitAtAxis(op.Input("values"), op.Splits("splits"), 0).inner));
}

// `groups` are the splits of the rows. Each group is reduced to one row, position by position.
REGISTER_OP("RaggedExt>Overlay")
    .RESIZING_ROWS("output: T")
    .Input("groups: Tgroups")
    .Attr("T: {" NUMBERS "}")
    .Attr("Tgroups: {int32, int64}")
    .Attr("function: {'reduce_sum', 'reduce_mean', 'reduce_max', 'reduce_min'}")
    .INFERRED("", InferOverlay);

// Lays the rows that have the same target over one another, and gives each of their `items` its
// index among the `merged_items`. `uniform_length` is -1 for a ragged dimension.
REGISTER_OP("RaggedExt>MergeRows")
    .Input("targets: T")
    .Input("splits: Tsplits")
    .Input("items: int64")
    .Input("target_count: int64")
    .Input("uniform_length: int64")
    .Output("item_targets: T")
    .Output("merged_splits: Tsplits")
    .Output("merged_items: int64")
    .Attr("T: {int64}")
    .Attr("Tsplits: {int32, int64}")

    .INFERRED("", InferMergeRows);

// Gives a row for each target, with the indices of the items that have it.
REGISTER_OP("RaggedExt>Group")
    .Input("targets: T")
    .Input("target_count: int64")
    .Output("order: T")
    .Output("splits: int64")
    .Attr("T: {int64}")
    .INFERRED("", InferGroup);

}  // namespace
}  // namespace ragged_ext
