#include <optional>

#include "kernels/core/ragged/spread.h"
#include "kernels/core/ragged/take.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct TakeCall {
  TakeJob job;
  Dims dims;
};

TakeCall ReadTake(Call& call, const AxisInput& input) {
  const tf::Tensor& tensor = Input(call, "indices");
  const AxisInput indices = ReadAxis(call, tensor, Inputs(call, "index_splits"), input.shape.axis,
                                     "the row splits of indices");
  return {{input.rows, IndicesOf(tensor), indices.rows.splits, !indices.shape.inner.empty()},
          TakeDims(input.shape, indices.shape)};
}

// The default as a whole item.
const void* DefaultItem(Call& call, const tf::Tensor& given, const AxisInput& input) {
  if (given.dtype() != input.dtype) Fail("default must have the dtype of input");
  CheckDefault(DimsOf(given), input.shape.inner);
  if (given.NumElements() == input.rows.width) return given.data();
  const int bytes = ElementBytes(input.dtype);
  void* item = call.ScratchBytes(MultiplySizes(input.rows.width, bytes));
  core::Spread(call, Rows{given.data(), Splits::Uniform(1, input.rows.width)}, bytes, item);
  return item;
}

struct TakeKernel : AxisKernel {
  explicit TakeKernel(Construction* c) : AxisKernel(c), from_end(Attribute<bool>(c, "from_end")) {}

  void Run(Call& call, const AxisInput& input) const override {
    TakeCall take = ReadTake(call, input);
    take.job.from_end = from_end;
    for (const tf::Tensor* given : Inputs(call, "fallback")) {
      take.job.outside = TakeJob::kDefault;
      take.job.default_item = DefaultItem(call, *given, input);
    }
    std::optional<CopiedValues> out;
    core::Take(call, take.job, ElementBytes(input.dtype),
               [&] { return out.emplace(call, 0, take.dims).data(); });
    out->Finish();
  }

  bool from_end;
};

struct TakeGradientKernel : AxisKernel {
  explicit TakeGradientKernel(Construction* c)
      : AxisKernel(c),
        has_fallback(Attribute<bool>(c, "has_fallback")),
        distinct(Attribute<bool>(c, "distinct")) {}

  void Run(Call& call, const AxisInput& input) const override {
    TakeCall take = ReadTake(call, input);
    if (has_fallback) take.job.outside = TakeJob::kDefault;
    const tf::Tensor& gradient = ReadGradient(call, take.dims);
    core::TakeGradient(call, take.job, distinct, DTypeOf(gradient.dtype()), gradient.data(),
                       call.Output(0, input.shape.values).data());
  }

  bool has_fallback, distinct;
};

struct TakeRowsKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    const tf::Tensor& indices = Input(call, "indices");
    CheckIsVector(DimsOf(indices), "indices");
    RaggedResult result(call, input.shape.inner, 1);
    core::TakeRows(call, input.rows, IndicesOf(indices), indices.NumElements(),
                   ElementBytes(input.dtype), result);
    result.Finish();
  }
};

RX_KERNEL(TakeKernel, "Take");
RX_KERNEL(TakeGradientKernel, "TakeGrad");
RX_KERNEL(TakeRowsKernel, "TakeRows");

}  // namespace
}  // namespace ragged_ext
