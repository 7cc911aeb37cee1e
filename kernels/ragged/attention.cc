#include <algorithm>
#include <cmath>

#include "kernels/core/ragged/attention.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
struct AttentionKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    const tf::Tensor &keys = call.Input(0), &splits = call.Input(1), &queries = call.Input(2);
    const Tensors values = Inputs(call, "values"), scale = Inputs(call, "scale");
    const AttentionShape shape(DimsOf(keys), DimsOf(splits), DimsOf(queries), DimsOf(values),
                               DimsOf(scale));
    const Attention job{
        ReadSplits(call, splits, shape.keys.items, "the row splits"), shape.keys.At(keys.data()),
        shape.values.At(values.empty() ? keys.data() : values[0]->data()), queries.data(),
        scale.empty() ? 1 / std::sqrt(std::max<double>(shape.keys.width, 1))
                      : *Data<double>(*scale[0])};
    const DType dtype = DTypeOf(keys.dtype());
    if constexpr (kGradient) {
      const tf::Tensor &result = Input(call, "result"), &totals = Input(call, "totals");
      MergeDims(DimsOf(result), "result", shape.values.Vectors(), "that of these operands");
      MergeDims(DimsOf(totals), "totals", shape.Totals(), "those of these operands");
      const AttentionGradients gradients{
          result.data(),
          Data<double>(totals),
          ReadGradient(call, shape.values.Vectors()).data(),
          call.Output(1, shape.keys.Vectors()).data(),
          call.Output(0, shape.keys.Items()).data(),
          values.empty() ? nullptr : call.Output(2, shape.values.Items()).data(),
          !values.empty()};
      core::AttentionPoolGradient(call, job, dtype, gradients);
    } else {
      void* out = call.Output(0, shape.values.Vectors()).data();
      core::AttentionPool(call, job, dtype, out, Data<double>(call.Output(1, shape.Totals())));
    }
  }
};

RX_KERNEL(AttentionKernel<false>, "AttentionPool", "scale");
RX_KERNEL(AttentionKernel<true>, "AttentionPoolGrad", "scale");

}  // namespace
}  // namespace ragged_ext
