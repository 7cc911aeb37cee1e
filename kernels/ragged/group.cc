#include "kernels/core/ragged/group.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

Targets ReadTargets(const Call& call, int64_t count) {
  MergeDims(DimsOf(call.Input(0)), "targets", {count}, "the items");
  return {Data<int64_t>(call.Input(0)), ScalarInput(call, "target_count")};
}

struct MergeRowsKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    const Splits rows =
        ReadSplits(call, Input(call, "splits"), ScalarInput(call, "items"), "the row splits");
    RaggedResult result(call, {}, 1);
    const int64_t merged = core::MergeRows(call, rows, ReadTargets(call, rows.rows),
                                           ScalarInput(call, "uniform_length"), result);
    result.CheckFits(merged);
    result.Finish();
    *Data<int64_t>(call.Output(2, {})) = merged;
  }
};

struct GroupKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    const int64_t count = call.Input(0).NumElements();
    RaggedResult result(call, {}, 1);
    core::Group(call, ReadTargets(call, count), count, result);
    result.Finish();
  }
};

struct OverlayKernel : AxisKernel {
  explicit OverlayKernel(Construction* c)
      : AxisKernel(c),
        reduction(Choice<Reduction>(c, "function",
                                    {"reduce_sum", "reduce_mean", "reduce_max", "reduce_min"})) {}

  void Run(Call& call, const AxisInput& input) const override {
    const Splits groups =
        ReadSplits(call, Input(call, "groups"), input.rows.splits.rows, "the outer row splits");
    RaggedResult result(call, input.shape.inner, 1);
    core::Overlay(call, input.rows, groups, DTypeOf(input.dtype), ElementBytes(input.dtype),
                  reduction, result);
    result.Finish();
  }

  Reduction reduction;
};

RX_KERNEL(OverlayKernel, "Overlay");
RX_KERNEL(MergeRowsKernel, "MergeRows", "items", "target_count", "uniform_length", "merged_items");
RX_KERNEL(GroupKernel, "Group", "target_count");

}  // namespace
}  // namespace ragged_ext
