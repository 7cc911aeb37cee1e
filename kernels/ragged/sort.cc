#include "kernels/core/ragged/sort.h"
#include "kernels/core/ragged/take.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct SortKernel : AxisKernel {
  explicit SortKernel(Construction* c)
      : AxisKernel(c), descending(Attribute<bool>(c, "descending")) {}

  void Run(Call& call, const AxisInput& input) const override {
    const int64_t outer_items = input.shape.ragged ? input.rows.splits.rows : input.shape.values[0];
    CheckNestedSplits(call, Inputs(call, "outer_splits"), outer_items, "values");
    int32_t* order = Data<int32_t>(call.Output(1, input.shape.values));
    core::Argsort(call, Comparable(call, input), DTypeOf(input.dtype), descending, order);
    const TakeJob job{input.rows, {order, false}, input.rows.splits, true, TakeJob::kImpossible};
    CopiedValues out(call, 0, input.shape.values);
    core::Take(call, job, ElementBytes(input.dtype), [&] { return out.data(); });
    out.Finish();
  }

  bool descending;
};

struct ArgsortKernel : AxisKernel {
  explicit ArgsortKernel(Construction* c)
      : AxisKernel(c), descending(Attribute<bool>(c, "descending")) {}

  void Run(Call& call, const AxisInput& input) const override {
    core::Argsort(call, Comparable(call, input), DTypeOf(input.dtype), descending,
                  Data<int32_t>(call.Output(0, input.shape.values)));
  }

  bool descending;
};

struct TopKKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    const int64_t k = ScalarInput(call, "k");
    CheckK(k);
    RaggedResult result(call, input.shape.inner, 1);
    core::TopK(call, Comparable(call, input), DTypeOf(input.dtype), k, result);
    result.Finish();
  }
};

RX_KERNEL(SortKernel, "Sort");
RX_KERNEL(ArgsortKernel, "Argsort");
RX_KERNEL(TopKKernel, "TopK", "k");

}  // namespace
}  // namespace ragged_ext
