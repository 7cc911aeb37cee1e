#include "kernels/core/ragged/gather.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct LocateKernel : AxisKernel {
  explicit LocateKernel(Construction* c) : AxisKernel(c), column(Attribute<int64_t>(c, "column")) {}

  void Run(Call& call, const AxisInput& input) const override {
    const tf::Tensor& tuples = Input(call, "tuples");
    const Dims dims = MergeDims(DimsOf(tuples), "tuples", {kUnknown, kUnknown}, "a matrix");
    if (column >= dims[1]) RefuseShape("the tuples have no index ", column);
    const int64_t* numbers = nullptr;
    for (const tf::Tensor* given : Inputs(call, "row_numbers")) {
      MergeDims(DimsOf(*given), "row_numbers", {dims[0]}, "the tuples");
      numbers = Data<int64_t>(*given);
    }
    core::Locate(call, input.rows.splits, numbers,
                 IndexColumn{IndicesOf(tuples), dims[0], dims[1], column},
                 Data<int64_t>(call.Output(0, {dims[0]})));
  }

  int64_t column;
};

RX_KERNEL(LocateKernel, "Locate");

}  // namespace
}  // namespace ragged_ext
