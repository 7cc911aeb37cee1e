#include <algorithm>

#include "kernels/core/ragged/containers.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct LengthsToLastKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    MergeDims(input.shape.inner, "an item", {}, "a scalar");
    core::LengthsToLast(call, input.rows.splits, Data<uint8_t>(call.Input(0)),
                        Data<int64_t>(call.Output(0, input.shape.outer)));
  }
};

struct SparseSplitsKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    const tf::Tensor &indices = call.Input(0), &given = call.Input(1);
    CheckIsVector(DimsOf(given), "dense_shape");
    const Dims shape(Data<int64_t>(given), Data<int64_t>(given) + given.NumElements());
    const int64_t count = ScalarInput(call, "count");
    if (shape.empty() || *std::min_element(shape.begin(), shape.end()) < 0 || count < 0) {
      RefuseShape("a sparse tensor of shape ", Describe(shape), " has no rows");
    }
    MergeDims(DimsOf(indices), "the indices", {count, given.NumElements()},
              "the values and the rank");
    const int64_t rows = Product({shape.begin(), shape.end() - 1});
    core::SplitsOfSparse(call, Data<int64_t>(indices), count, shape, rows,
                         Data<int64_t>(call.Output(0, {AddSizes(rows, 1)})));
  }
};

RX_KERNEL(LengthsToLastKernel, "LengthsToLast");
RX_KERNEL(SparseSplitsKernel, "SparseSplits", "dense_shape", "count");

}  // namespace
}  // namespace ragged_ext
