#include "kernels/core/ragged/dot.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

// Runs product(call, rows, items, dtype, second operand, result).
template <class Product>
void RunProduct(Call& call, const Product& product, const ProductShape& shape, const Dims& result) {
  const tf::Tensor& first = call.Input(0);
  const Splits rows = ReadSplits(call, call.Input(1), shape.items, "the row splits");
  void* out = call.Output(0, result).data();
  product(call, rows, shape.At(first.data()), DTypeOf(first.dtype()), call.Input(2).data(), out);
}

struct DotKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    const ProductShape shape =
        DotShape(DimsOf(call.Input(0)), DimsOf(call.Input(1)), DimsOf(call.Input(2)));
    RunProduct(call, core::Dot, shape, shape.Weights());
  }
};

struct WeightedSumKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    const ProductShape shape =
        WeightedSumShape(DimsOf(call.Input(0)), DimsOf(call.Input(1)), DimsOf(call.Input(2)));
    RunProduct(call, core::WeightedSum, shape, shape.Vectors());
  }
};

struct OuterProductKernel : Kernel {
  explicit OuterProductKernel(Construction* c) : Kernel(c), shared(Attribute<bool>(c, "shared")) {}

  void Run(Call& call) const override {
    const ProductShape shape =
        OuterShape(DimsOf(call.Input(0)), DimsOf(call.Input(1)), DimsOf(call.Input(2)), shared);
    RunProduct(call, core::OuterProduct, shape, shape.Items());
  }

  bool shared;
};

RX_KERNEL(DotKernel, "Dot");
RX_KERNEL(WeightedSumKernel, "WeightedSum");
RX_KERNEL(OuterProductKernel, "OuterProduct");

}  // namespace
}  // namespace ragged_ext
