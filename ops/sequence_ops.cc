// Ops along one axis. They take flat values, and only the row splits of that axis.
// Op names, inputs and attributes are stored in SavedModels: add to them, but change none.
#include "ops/support/inference.h"
#include "tensorflow/core/framework/common_shape_fns.h"

namespace ragged_ext {
namespace {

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
#define UNDOING(...)                                                     \
  Input("values: T")                                                     \
      .Input("splits: Tsplits") __VA_ARGS__.Input("gradient: Tgradient") \
      .Output("output: Tgradient")                                       \
      .Attr("T: type")                                                   \
      .Attr("Tsplits: {int32, int64}")                                   \
      .Attr("Tgradient: {half, bfloat16, float, double}")                \
      .SetShapeFn(tensorflow::shape_inference::UnchangedShape)

#define FLOATS "half, bfloat16, float, double"
#define NUMBERS FLOATS ", int32, int64, uint32, uint64"
#define ORDERED NUMBERS ", int8, int16, uint8, uint16, bool, string"

#define TAKE_INDICES                        \
  Input("indices: Tindices")                \
      .Input("index_splits: Tindex_splits") \
      .Attr("T: type")                      \
      .Attr("Tindices: {int32, int64}")     \
      .Attr("Tindex_splits: list({int32, int64}) >= 0")

#define BAG_ARGUMENTS                                    \
  Input("values: Tids")                                  \
      .Input("splits: Tsplits")                          \
      .Input("weights: Tweights")                        \
      .Output("output: T")                               \
      .Attr("T: {" FLOATS "}")                           \
      .Attr("Tids: {int32, int64}")                      \
      .Attr("Tsplits: list({int32, int64}) >= 0")        \
      .Attr("Tweights: list({" FLOATS "}) >= 0")         \
      .Attr("combiner: {'sum', 'mean', 'sqrtn', 'max'}") \
      .Attr("axis: int = 0")

AxisShape ReadAxis(const Inference& op, const char* values = "values",
                   const char* splits = "splits") {
  return SplitAtAxis(op.Input(values), op.Splits(splits), op.Attribute<int64_t>("axis"));
}

void InferReduced(const Inference& op) { op.SetOutput(0, ReadAxis(op).Reduced()); }

void InferReducedOrEmpty(const Inference& op) {
  InferReduced(op);
  for (const Dims& empty : op.List("empty")) MergeDims(empty, "empty", {}, "a scalar");
}

void InferUnchanged(const Inference& op) { op.SetOutput(0, ReadAxis(op).values); }

AxisShape InferResized(const Inference& op) {
  const std::vector<Dims> splits = op.Splits("splits");
  op.SetOutput(1, splits[0]);
  const AxisShape input = SplitAtAxis(op.Input("values"), splits, 0);
  op.SetOutput(0, Chain({kUnknown}, input.inner));
  return input;
}

void InferSlice(const Inference& op) {
  const int64_t rows = InferResized(op).outer[0];
  CheckOneOrEach(op.Input("start"), "start", rows, "row");
  CheckOneOrEach(op.Input("stop"), "stop", rows, "row");
}

void InferTopK(const Inference& op) {
  InferResized(op);
  MergeDims(op.Input("k"), "k", {}, "a scalar");
  if (const std::optional<Dims> k = op.Constant(2)) CheckK((*k)[0]);
}

void InferPack(const Inference& op) {
  const std::vector<Dims> values = op.List("values"), splits = op.Splits("splits");
  const std::vector<AxisShape> segments = PackSegments(values, splits);
  MergeDims(op.MaybeList("length")[0].value_or(Dims()), "length", {}, "a scalar");
  const std::optional<Dims> length = op.Constant(2 * values.size());
  const Dims dims = PackDims(segments, length ? std::max((*length)[0], kUnknown) : kUnknown);
  op.SetOutput(0, dims);
  for (const int labels : {1, 2}) op.SetOutput(labels, {dims[0], dims[1]});
  const auto items = [&](const char* name, bool several) -> int64_t {
    const std::vector<Dims> filler = op.List(name);
    return filler.empty() ? 0
                          : FillerItems(filler[0], name, {dims.begin() + 2, dims.end()}, several);
  };
  const int64_t start = items("start", true), separator = items("separator", true);
  const int64_t end = items("end", true);
  items("pad_value", false);
  if (length) CheckRoomForSpecials((*length)[0], start, separator, end, values.size());
}

void InferBag(const Inference& op) {
  op.SetOutput(0, BagDims(op.Input("params"), ReadAxis(op), op.List("weights")));
}

void InferVariableBag(const Inference& op) {
  const auto* variable = op.context()->input_handle_shapes_and_types(0);
  if (variable == nullptr || variable->empty()) return;
  if (const std::optional<Dims> params = op.DimsOf(variable->front().shape)) {
    op.SetOutput(0, BagDims(*params, ReadAxis(op), op.List("weights")));
  }
}

REGISTER_OP("RaggedExt>Slice")
    .RESIZING_ROWS("output: T")
    .Input("start: int64")
    .Input("stop: int64")
    .Attr("T: type")
    .SetShapeFn(Infer("slice_rows", InferSlice));

REGISTER_OP("RaggedExt>Mask")
    .RESIZING_ROWS("output: T")
    .Input("mask: bool")
    .Attr("T: type")
    .SetShapeFn(Infer("boolean_mask", [](const Inference& op) {
      MergeDims({InferResized(op).values[0]}, "the items of data", op.Input("mask"), "mask");
    }));

REGISTER_OP("RaggedExt>Repeat")
    .RESIZING_ROWS("output: T")
    .Input("repeats: int64")
    .Attr("T: type")
    .SetShapeFn(Infer("repeat", [](const Inference& op) {
      const int64_t items = InferResized(op).values[0];
      CheckRepeats(op.Input("repeats"), items);
      const std::optional<Dims> count = op.Input("repeats").empty() ? op.Constant(2) : std::nullopt;
      if (count && (*count)[0] < 0) Fail("repeats must not be negative, but one is ", (*count)[0]);
    }));

REGISTER_OP("RaggedExt>SliceGrad").UNDOING(.Input("start: int64").Input("stop: int64"));
REGISTER_OP("RaggedExt>MaskGrad").UNDOING(.Input("mask: bool"));
REGISTER_OP("RaggedExt>RepeatGrad").UNDOING(.Input("repeats: int64"));

REGISTER_OP("RaggedExt>Take")
    .ALONG_AXIS.TAKE_INDICES.Output("output: T")
    .SetShapeFn(Infer("take_along_axis", [](const Inference& op) {
      op.SetOutput(0, TakeDims(ReadAxis(op), ReadAxis(op, "indices", "index_splits")));
    }));

REGISTER_OP("RaggedExt>TakeGrad")
    .ALONG_AXIS.TAKE_INDICES.Input("gradient: Tgradient")
    .Output("output: Tgradient")
    .Attr("Tgradient: {float, double}")
    .SetShapeFn(Infer("take_along_axis", InferUnchanged));

// Each special value is a list of one tensor, or of none.
REGISTER_OP("RaggedExt>Pack")
    .Input("values: N * T")
    .Input("splits: Tsplits")
    .Input("length: int64")
    .Input("start: has_start * T")
    .Input("separator: has_separator * T")
    .Input("end: has_end * T")
    .Input("pad_value: has_pad_value * T")
    .Output("output: T")
    .Output("mask: bool")
    .Output("segment_ids: int32")
    .Attr("N: int >= 1")
    .Attr("T: type")
    .Attr("Tsplits: list({int32, int64})")
    .Attr("has_start: int >= 0")
    .Attr("has_separator: int >= 0")
    .Attr("has_end: int >= 0")
    .Attr("has_pad_value: int >= 0")
    .Attr("pad_left: bool = false")
    .Attr("truncate_left: bool = false")
    .SetShapeFn(Infer("pack", InferPack));

REGISTER_OP("RaggedExt>Reduce")
    .ALONG_AXIS.Input("empty: has_empty * T")
    .Output("output: T")
    .Attr("T: {" NUMBERS "}")
    .Attr("has_empty: int >= 0")
    .Attr("function: {'reduce_sum', 'reduce_mean', 'reduce_max', 'reduce_min', 'reduce_variance'}")
    .SetShapeFn(Infer("", InferReducedOrEmpty));

REGISTER_OP("RaggedExt>IntegerMean")
    .ALONG_AXIS.Input("empty: has_empty * double")
    .Output("output: double")
    .Attr("T: {int32, int64}")
    .Attr("has_empty: int >= 0")
    .SetShapeFn(Infer("reduce_mean", InferReducedOrEmpty));

// Repeats each row's item along the row: the adjoint of a sum, or of a mean. `values` gives only
// the rows.
REGISTER_OP("RaggedExt>Spread")
    .ALONG_AXIS.Input("row_values: Trow")
    .Output("output: Trow")
    .Attr("T: type")
    .Attr("Trow: type")
    .Attr("mean: bool = false")
    .SetShapeFn(Infer("reduce_sum", [](const Inference& op) {
      op.SetOutput(0, SpreadDims(ReadAxis(op), op.Input("row_values")));
    }));

REGISTER_OP("RaggedExt>FindExtreme")
    .ALONG_AXIS.Output("output: int64")
    .Attr("T: {" NUMBERS "}")
    .Attr("function: {'argmax', 'argmin'}")
    .SetShapeFn(Infer("", InferReduced));

REGISTER_OP("RaggedExt>Softmax")
    .ALONG_AXIS.Output("output: T")
    .Attr("T: {" FLOATS "}")
    .Attr("function: {'softmax', 'log_softmax'}")
    .SetShapeFn(Infer("", InferUnchanged));

REGISTER_OP("RaggedExt>Cumsum")
    .ALONG_AXIS.Output("output: T")
    .Attr("T: {" NUMBERS "}")
    .Attr("exclusive: bool = false")
    .Attr("reverse: bool = false")
    .SetShapeFn(Infer("cumsum", InferUnchanged));

REGISTER_OP("RaggedExt>EmbeddingBag")
    .Input("params: Tparams")
    .Attr("Tparams: {" FLOATS "}")
    .BAG_ARGUMENTS.SetShapeFn(Infer("embedding_bag", InferBag));

// Reads the variable in place. Once it has had a sparse update, an ordinary read copies it whole.
REGISTER_OP("RaggedExt>VariableEmbeddingBag")
    .Input("params: resource")
    .BAG_ARGUMENTS.SetShapeFn(Infer("embedding_bag", InferVariableBag));

REGISTER_OP("RaggedExt>Argsort")
    .ALONG_AXIS.Output("output: int32")
    .Attr("T: {" ORDERED "}")
    .Attr("descending: bool = false")
    .SetShapeFn(Infer("argsort", InferUnchanged));

REGISTER_OP("RaggedExt>TopK")
    .RESIZING_ROWS("indices: int32")
    .Input("k: int64")
    .Attr("T: {" ORDERED "}")
    .SetShapeFn(Infer("top_k", InferTopK));

REGISTER_OP("RaggedExt>Unique")
    .RESIZING_ROWS("indices: int32")
    .Attr("T: {" ORDERED "}")
    .SetShapeFn(Infer("unique", [](const Inference& op) {
      op.SetOutput(0, {kUnknown});
      op.SetOutput(1, op.Splits("splits")[0]);
    }));

}  // namespace
}  // namespace ragged_ext
