// The parts that many ops' definitions and shape functions share.
//
// Op names, inputs and attributes are stored in SavedModels. An op may gain an attribute with a
// default, or a last input that is an empty list by default, and may change in no other way.
#ifndef OPS_SUPPORT_SIGNATURES_H_
#define OPS_SUPPORT_SIGNATURES_H_

#include <vector>

#include "ops/support/inference.h"

// Ends a definition. `caller` is the Python function that errors name, by default `function`.
#define INFERRED(function, ...) \
  Attr("caller: string = '" function "'").SetShapeFn(Infer("", __VA_ARGS__))

#define FLOATS "half, bfloat16, float, double"
#define NUMBERS FLOATS ", int32, int64, uint32, uint64"
#define ORDERED NUMBERS ", int8, int16, uint8, uint16, bool, string"

// With one tensor of `splits` the axis is the ragged one. With none it is `axis` of the values.
#define ALONG_AXIS                                \
  Input("values: T")                              \
      .Input("splits: Tsplits")                   \
      .Attr("Tsplits: list({int32, int64}) >= 0") \
      .Attr("axis: int = 0")

// For ops that give the rows new lengths.
#define RESIZING_ROWS(output)           \
  Input("values: T")                    \
      .Input("splits: Tsplits")         \
      .Output(output)                   \
      .Output("output_splits: Tsplits") \
      .Attr("Tsplits: {int32, int64}")

// For their gradients. `values` gives only the shape.
#define UNDOING(function, ...)                                           \
  Input("values: T")                                                     \
      .Input("splits: Tsplits") __VA_ARGS__.Input("gradient: Tgradient") \
      .Output("output: Tgradient")                                       \
      .Attr("T: type")                                                   \
      .Attr("Tsplits: {int32, int64}")                                   \
      .Attr("Tgradient: {" FLOATS "}")                                   \
      .INFERRED(function, InferLikeInputs)

// For ops on whole ragged tensors. See layout.h.
#define RAGGED_OPERANDS                           \
  Input("splits: Tsplits")                        \
      .Attr("Tsplits: list({int32, int64}) >= 0") \
      .Attr("ragged_ranks: list(int)")            \
      .Attr("row_lengths: list(int)")

// The result's partitions. See EncodeRowLengths for `uniform_lengths`.
#define RAGGED_RESULT                                   \
  Output("output_splits: ragged_rank * Toutput_splits") \
      .Output("uniform_lengths: bool")                  \
      .Attr("ragged_rank: int >= 0")                    \
      .Attr("Toutput_splits: {int32, int64}")

namespace ragged_ext {

inline AxisShape AxisOf(const Inference& op, const char* values = "values",
                        const char* splits = "splits") {
  return SplitAtAxis(op.Input(values), op.Splits(splits), op.Attribute<int64_t>("axis"));
}

inline void InferUnchanged(const Inference& op) { op.SetOutput(0, AxisOf(op).values); }

inline void InferReduced(const Inference& op) { op.SetOutput(0, AxisOf(op).Reduced()); }

inline void InferReducedOrEmpty(const Inference& op) {
  InferReduced(op);
  for (const Dims& empty : op.List("empty")) MergeDims(empty, "empty", {}, "a scalar");
}

inline AxisShape InferResized(const Inference& op) {
  const std::vector<Dims> splits = op.Splits("splits");
  op.SetOutput(1, splits[0]);
  const AxisShape input = SplitAtAxis(op.Input("values"), splits, 0);
  op.SetOutput(0, Chain({kUnknown}, input.inner));
  return input;
}

// Output i has the shape of input i.
inline void InferLikeInputs(const Inference& op) {
  for (int i = 0; i < op.context()->num_outputs(); ++i) {
    op.context()->set_output(i, op.context()->input(i));
  }
}

}  // namespace ragged_ext

#endif  // OPS_SUPPORT_SIGNATURES_H_
