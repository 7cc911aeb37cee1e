#include "kernels/core/ragged/tile.h"
#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
class TileKernel : public Kernel {
 public:
  explicit TileKernel(Construction* c) : Kernel(c), layout_(ReadLayout(c)) {}

  void Run(Call& call) const override {
    Operands operands(call, layout_, [](size_t) { return "input"; });
    const tf::Tensor& tensor = Input(call, "multiples");
    CheckIsVector(DimsOf(tensor), "multiples");
    const Dims multiples(Data<int64_t>(tensor), Data<int64_t>(tensor) + tensor.NumElements());
    CheckMultiples(multiples);
    const Shape shape = TileShape(operands.shapes()[0], multiples);
    const TileJob job{operands.ReadViews()[0], multiples, shape.ragged_rank};
    const tf::Tensor& values = operands.values(0);
    if constexpr (kGradient) {
      const tf::Tensor& gradient = ReadGradient(call, shape.FlatDims());
      if (shape.rank() == 0) return call.op()->set_output(0, gradient);
      core::TileGradient(call, job, DTypeOf(gradient.dtype()), gradient.data(),
                         call.Output(0, DimsOf(values)).data());
    } else {
      call.Output(1 + shape.ragged_rank, EncodeRowLengths(shape, 0));
      if (shape.rank() == 0) return call.op()->set_output(0, values);
      RaggedResult result(call, shape.Inner(), shape.ragged_rank);
      core::Tile(call, job, ElementBytes(values.dtype()), result);
      result.Finish();
    }
  }

 private:
  Layout layout_;
};

RX_KERNEL(TileKernel<false>, "Tile", "multiples");
RX_KERNEL(TileKernel<true>, "TileGrad", "multiples");

}  // namespace
}  // namespace ragged_ext
