#include "kernels/core/ragged/map.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

namespace ragged_ext {
namespace {

template <auto kRule>
struct CheckResultKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    kRule(DimsOf(call.Input(0)), DimsOf(call.Input(1)));
    call.op()->set_output(0, call.Input(0));
  }
};

struct MapByRowKernel : Kernel {
  explicit MapByRowKernel(Construction* c)
      : Kernel(c),
        function(
            Choice<Binary>(c, "operation",
                           {"add", "subtract", "multiply", "divide", "minimum", "maximum", "less",
                            "less_equal", "greater", "greater_equal", "equal", "not_equal"})),
        row_first(Attribute<bool>(c, "row_first")) {}

  void Run(Call& call) const override {
    const tf::Tensor &values = call.Input(0), &row_values = Input(call, "row_values");
    if (output_type(0) != (function >= Binary::kLess ? tf::DT_BOOL : values.dtype())) {
      Fail("out_type does not fit the operation");
    }
    const Tensors splits = Inputs(call, "splits");
    const Dims dims = DimsOf(values);
    CheckRowValues(dims, RowCount(DimsOf(*splits[0])), DimsOf(row_values));
    Splits rows = Splits::Uniform(dims[0], Product({dims.begin() + 1, dims.end()}));
    for (int d = splits.size(); d > 0; --d) {
      const std::string name = SplitsName(row_first ? "operands[1]" : "operands[0]", d);
      rows = core::Compose(call, ReadSplits(call, *splits[d - 1], rows.rows, name), rows);
    }
    core::MapByRow(call, rows, DTypeOf(values.dtype()), values.data(), row_values.data(), function,
                   row_first, call.Output(0, dims).data());
  }

  Binary function;
  bool row_first;
};

struct SelectKernel : Kernel {
  using Kernel::Kernel;

  void Run(Call& call) const override {
    const tf::Tensor &condition = call.Input(0), &x = call.Input(1), &y = call.Input(2);
    const Dims dims = SelectDims(SelectDims(DimsOf(condition), DimsOf(x), "x"), DimsOf(y), "y");
    const Selection job{Data<uint8_t>(condition), x.data(), y.data(), x.dims() == 0, y.dims() == 0};
    core::Select(call, job, condition.NumElements(), ElementBytes(x.dtype()),
                 call.Output(0, dims).data());
  }
};

RX_KERNEL(CheckResultKernel<ElementwiseDims>, "CheckElementwise");
RX_KERNEL(CheckResultKernel<ItemwiseDims>, "CheckItemwise");
RX_KERNEL(MapByRowKernel, "MapByRow");
RX_KERNEL(SelectKernel, "Select");

}  // namespace
}  // namespace ragged_ext
