#include "kernels/core/ragged/spread.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct SpreadKernel : AxisKernel {
  explicit SpreadKernel(Construction* c) : AxisKernel(c), mean(Attribute<bool>(c, "mean")) {}

  void Run(Call& call, const AxisInput& input) const override {
    const tf::Tensor& row_values = Input(call, "row_values");
    const Dims dims = SpreadDims(input.shape, DimsOf(row_values));
    CopiedValues out(call, 0, dims);
    Rows rows{row_values.data(), input.rows.splits,
              Product({dims.begin() + axis_ + 1, dims.end()})};
    const int bytes = ElementBytes(row_values.dtype());
    if (mean) {
      void* shares = call.ScratchBytes(row_values.NumElements() * bytes);
      core::DivideByLengths(call, rows, DTypeOf(row_values.dtype()), shares);
      rows.data = shares;
    }
    core::Spread(call, rows, bytes, out.data());
    out.Finish();
  }

  bool mean;
};

RX_KERNEL(SpreadKernel, "Spread");

}  // namespace
}  // namespace ragged_ext
