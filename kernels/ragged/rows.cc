#include <string>

#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

namespace ragged_ext {
namespace {

struct CheckRowsKernel : Kernel {
  explicit CheckRowsKernel(Construction* c)
      : Kernel(c),
        operand(Attribute<std::string>(c, "operand")),
        innermost(Attribute<bool>(c, "innermost")) {}

  void Run(Call& call) const override {
    const tf::Tensor& values = call.Input(0);
    if (values.dims() == 0) RefuseShape(operand, " has row splits, but its values are a scalar");
    Tensors splits = Inputs(call, "splits");
    const int64_t items = innermost ? values.dim_size(0) : RowCount(DimsOf(*splits.back()));
    if (!innermost) splits.pop_back();
    CheckNestedSplits(call, splits, items, operand);
    call.op()->set_output(0, values);
  }

  std::string operand;
  bool innermost;
};

RX_KERNEL(CheckRowsKernel, "CheckRows");

}  // namespace
}  // namespace ragged_ext
