#include "kernels/core/ragged/group.h"
#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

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

RX_KERNEL(MergeRowsKernel, "MergeRows", "items", "target_count", "uniform_length", "merged_items");
RX_KERNEL(GroupKernel, "Group", "target_count");

}  // namespace
}  // namespace ragged_ext
