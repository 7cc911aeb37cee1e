#include "kernels/core/ragged/map.h"
#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

void InferElementwise(const Inference& op) {
  const Dims operand = op.Input("operand");
  op.SetOutput(0, ElementwiseDims(op.MaybeList("result")[0].value_or(operand), operand));
}

void InferItemwise(const Inference& op) {
  op.SetOutput(0, ItemwiseDims(op.Input("result"), op.Input("operand")));
}

void InferMapByRow(const Inference& op) {
  op.SetOutput(0, op.Input("values"));
  CheckRowValues(op.Input("values"), RowCount(op.Splits("splits")[0]), op.Input("row_values"));
}

void InferSelect(const Inference& op) {
  const Dims dims = SelectDims(op.Input("condition"), op.Input("x"), "x");
  op.SetOutput(0, SelectDims(dims, op.Input("y"), "y"));
}

REGISTER_OP("RaggedExt>CheckElementwise")
    .Input("result: T")
    .Input("operand: Toperand")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Toperand: type")
    .INFERRED("map_values", InferElementwise);

REGISTER_OP("RaggedExt>CheckItemwise")
    .Input("result: T")
    .Input("operand: Toperand")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Toperand: type")
    .INFERRED("map_items", InferItemwise);

// `row_values` has a value for each outermost row, and any further dimensions of size 1.
REGISTER_OP("RaggedExt>MapByRow")
    .Input("values: T")
    .Input("splits: ragged_rank * Tsplits")
    .Input("row_values: T")
    .Output("output: out_type")
    .Attr("T: {float, double, int32, int64}")
    .Attr("ragged_rank: int >= 1")
    .Attr("Tsplits: {int32, int64}")
    .Attr(
        "operation: {'add', 'subtract', 'multiply', 'divide', 'minimum', 'maximum', 'less', "
        "'less_equal', 'greater', 'greater_equal', 'equal', 'not_equal'}")
    .Attr("row_first: bool")
    .Attr("out_type: {float, double, int32, int64, bool}")
    .INFERRED("map_values", InferMapByRow);

// `x` and `y` are scalars, or have the shape of `condition`.
REGISTER_OP("RaggedExt>Select")
    .Input("condition: bool")
    .Input("x: T")
    .Input("y: T")
    .Output("output: T")
    .Attr("T: {" NUMBERS ", int8, int16, uint8, uint16, bool}")
    .INFERRED("where", InferSelect);

}  // namespace
}  // namespace ragged_ext
