#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferSplitRows(const Inference& op) {
  op.SetOutput(1, op.Splits("splits")[0]);
  op.SetOutput(2, {kUnknown});
  op.context()->set_output(0, op.context()->input(0));
  MergeDims({SplitAtAxis(op.Input("values"), op.Splits("splits"), 0).values[0]},
            "the items of input", op.Input("starts"), "starts");
}

void InferWindows(const Inference& op) {
  op.SetOutput(2, {kUnknown});
  const int64_t rows = InferResized(op).outer[0];
  for (const char* name : {"size", "step"}) CheckOneOrEach(op.Input(name), name, rows, "row");
}

// In both ops, `output_splits` divide the groups among the rows, and `group_splits` the items among
// the groups.
REGISTER_OP("RaggedExt>SplitRows")
    .RESIZING_ROWS("output: T")
    .Input("starts: bool")
    .Output("group_splits: Tsplits")
    .Attr("T: type")
    .INFERRED("split_rows", InferSplitRows);

REGISTER_OP("RaggedExt>Windows")
    .RESIZING_ROWS("output: T")
    .Input("size: int64")
    .Input("step: int64")
    .Output("group_splits: Tsplits")
    .Attr("T: type")
    .INFERRED("windows", InferWindows);

}  // namespace
}  // namespace ragged_ext
