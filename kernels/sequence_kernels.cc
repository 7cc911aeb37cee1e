// Kernels for the ops of ops/sequence_ops.cc.
#include <algorithm>
#include <string_view>

#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"
#include "ops/support/status.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"

namespace ragged_ext {
namespace {

using Construction = tf::OpKernelConstruction;

// The enumerator at the place of the attribute's value among `names`.
template <class Enum>
Enum Choice(Construction* c, const char* attribute, std::initializer_list<std::string_view> names) {
  const auto name = Attribute<std::string>(c, attribute);
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

// A kernel whose inputs `values` and `splits` are rows along one axis.
class AxisKernel : public Kernel {
 public:
  explicit AxisKernel(Construction* c) : AxisKernel(c, Attribute<std::string>(c, "function")) {}
  AxisKernel(Construction* c, std::string function)
      : Kernel(c, std::move(function)),
        axis_(c->HasAttr("axis") ? Attribute<int64_t>(c, "axis") : 0) {}

 protected:
  virtual void Run(Call& call, const Engine& engine, const AxisInput& input) const = 0;

  int64_t axis_;

 private:
  void Run(Call& call) const final {
    Run(call, EngineFor(call),
        ReadAxis(call, Input(call, "values"), Inputs(call, "splits"), axis_));
  }
};

OneOrEach OneOrEachOf(const tf::Tensor& tensor) {
  return {Data<int64_t>(tensor), tensor.NumElements() != 1};
}

// Runs an engine function that gives the rows new lengths, or the one for its gradient.
template <bool kGradient, class Forward, class Backward, class... Arguments>
void Resize(Call& call, const AxisInput& input, Forward forward, Backward backward,
            Arguments... arguments) {
  if constexpr (kGradient) {
    const tf::Tensor& gradient = Input(call, "gradient");
    const Dims dims = MergeDims(DimsOf(gradient), "the gradient",
                                Chain({kUnknown}, input.shape.inner), "the result");
    backward(call, input.rows, arguments..., DTypeOf(gradient.dtype()), {gradient.data(), dims[0]},
             call.Output(0, input.shape.values).data());
  } else {
    RaggedResult result(call, input.shape.inner, 1);
    forward(call, input.rows, arguments..., ElementBytes(input.dtype), result);
    result.Finish();
  }
}

template <bool kGradient>
struct SliceKernel : AxisKernel {
  explicit SliceKernel(Construction* c) : AxisKernel(c, "slice_rows") {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    const auto bound = [&](const char* name) {
      CheckOneOrEach(DimsOf(Input(call, name)), name, input.rows.splits.rows, "row");
      return OneOrEachOf(Input(call, name));
    };
    Resize<kGradient>(call, input, engine.slice, engine.slice_gradient, bound("start"),
                      bound("stop"));
  }
};

template <bool kGradient>
struct MaskKernel : AxisKernel {
  explicit MaskKernel(Construction* c) : AxisKernel(c, "boolean_mask") {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    const tf::Tensor& mask = Input(call, "mask");
    MergeDims({input.rows.splits.items}, "the items of data", DimsOf(mask), "mask");
    Resize<kGradient>(call, input, engine.mask, engine.mask_gradient, Data<uint8_t>(mask));
  }
};

template <bool kGradient>
struct RepeatKernel : AxisKernel {
  explicit RepeatKernel(Construction* c) : AxisKernel(c, "repeat") {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    const tf::Tensor& repeats = Input(call, "repeats");
    CheckRepeats(DimsOf(repeats), input.rows.splits.items);
    Resize<kGradient>(call, input, engine.repeat, engine.repeat_gradient, OneOrEachOf(repeats));
  }
};

template <bool kGradient>
struct TakeKernel : AxisKernel {
  explicit TakeKernel(Construction* c) : AxisKernel(c, "take_along_axis") {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    const tf::Tensor& tensor = Input(call, "indices");
    const AxisInput indices =
        ReadAxis(call, tensor, Inputs(call, "index_splits"), axis_, "the row splits of indices");
    const Dims dims = TakeDims(input.shape, indices.shape);
    const TakeJob job{input.rows, IndicesOf(tensor), indices.rows.splits,
                      !indices.shape.inner.empty()};
    if constexpr (kGradient) {
      const tf::Tensor& gradient = Input(call, "gradient");
      MergeDims(DimsOf(gradient), "the gradient", dims, "the result");
      engine.take_gradient(call, job, DTypeOf(gradient.dtype()), gradient.data(),
                           call.Output(0, input.shape.values).data());
    } else {
      CopiedValues out(call, 0, dims);
      engine.take(call, job, ElementBytes(input.dtype), out.data());
      out.Finish();
    }
  }
};

class PackKernel : public Kernel {
 public:
  explicit PackKernel(Construction* c)
      : Kernel(c, "pack"),
        pad_left_(Attribute<bool>(c, "pad_left")),
        truncate_left_(Attribute<bool>(c, "truncate_left")) {}

  void Run(Call& call) const override {
    const Tensors values = Inputs(call, "values"), splits = Inputs(call, "splits");
    const int64_t length = ScalarInput(call, "length");
    const Dims dims = PackDims(PackSegments(DimsOf(values), DimsOf(splits)), length);
    const auto filler = [&](const char* name, bool several) {
      const Tensors given = Inputs(call, name);
      if (given.empty()) return Filler{};
      return Filler{given[0]->data(),
                    FillerItems(DimsOf(*given[0]), name, {dims.begin() + 2, dims.end()}, several),
                    given[0]->dims() == 0};
    };
    PackJob job{{},
                length,
                filler("start", true),
                filler("separator", true),
                filler("end", true),
                filler("pad_value", false),
                pad_left_,
                truncate_left_};
    CheckRoomForSpecials(length, job.start.items, job.separator.items, job.end.items,
                         values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const std::string what = "the row splits of segments[" + std::to_string(i) + "]";
      job.segments.push_back(ReadAxis(call, *values[i], {splits[i]}, 0, what).rows);
    }
    CopiedValues out(call, 0, dims);
    uint8_t* mask = Data<uint8_t>(call.Output(1, {dims[0], length}));
    uint32_t* segment_ids = Data<uint32_t>(call.Output(2, {dims[0], length}));
    EngineFor(call).pack(call, job, ElementBytes(values[0]->dtype()), out.data(), mask,
                         segment_ids);
    out.Finish();
  }

 private:
  bool pad_left_, truncate_left_;
};

struct ReduceKernel : AxisKernel {
  explicit ReduceKernel(Construction* c)
      : AxisKernel(c),
        reduction(Choice<Reduction>(
            c, "function",
            {"reduce_sum", "reduce_mean", "reduce_max", "reduce_min", "reduce_variance"})) {}
  ReduceKernel(Construction* c, const char* function, Reduction reduction)
      : AxisKernel(c, function), reduction(reduction) {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    const void* empty = nullptr;
    for (const tf::Tensor* given : Inputs(call, "empty")) {
      MergeDims(DimsOf(*given), "empty", {}, "a scalar");
      empty = given->data();
    }
    engine.reduce(call, input.rows, DTypeOf(input.dtype), reduction, empty,
                  call.Output(0, input.shape.Reduced()).data());
  }

  Reduction reduction;
};

struct IntegerMeanKernel : ReduceKernel {
  explicit IntegerMeanKernel(Construction* c)
      : ReduceKernel(c, "reduce_mean", Reduction::kIntegerMean) {}
};

struct SpreadKernel : AxisKernel {
  explicit SpreadKernel(Construction* c)
      : AxisKernel(c, "reduce_sum"), mean(Attribute<bool>(c, "mean")) {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    const tf::Tensor& row_values = Input(call, "row_values");
    const Dims dims = SpreadDims(input.shape, DimsOf(row_values));
    CopiedValues out(call, 0, dims);
    Rows rows{row_values.data(), input.rows.splits,
              Product({dims.begin() + axis_ + 1, dims.end()})};
    const int bytes = ElementBytes(row_values.dtype());
    if (mean) {
      void* shares = call.ScratchBytes(row_values.NumElements() * bytes);
      engine.divide_by_lengths(call, rows, DTypeOf(row_values.dtype()), shares);
      rows.data = shares;
    }
    engine.spread(call, rows, bytes, out.data());
    out.Finish();
  }

  bool mean;
};

struct FindExtremeKernel : AxisKernel {
  explicit FindExtremeKernel(Construction* c)
      : AxisKernel(c), largest(Attribute<std::string>(c, "function") == "argmax") {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    engine.find_extreme(call, input.rows, DTypeOf(input.dtype), largest,
                        Data<int64_t>(call.Output(0, input.shape.Reduced())));
  }

  bool largest;
};

struct SoftmaxKernel : AxisKernel {
  explicit SoftmaxKernel(Construction* c)
      : AxisKernel(c), logarithm(Attribute<std::string>(c, "function") == "log_softmax") {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    engine.softmax(call, input.rows, DTypeOf(input.dtype), logarithm,
                   call.Output(0, input.shape.values).data());
  }

  bool logarithm;
};

struct CumsumKernel : AxisKernel {
  explicit CumsumKernel(Construction* c)
      : AxisKernel(c, "cumsum"),
        exclusive(Attribute<bool>(c, "exclusive")),
        reverse(Attribute<bool>(c, "reverse")) {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    engine.cumsum(call, input.rows, DTypeOf(input.dtype), exclusive, reverse,
                  call.Output(0, input.shape.values).data());
  }

  bool exclusive, reverse;
};

struct EmbeddingBagKernel : AxisKernel {
  explicit EmbeddingBagKernel(Construction* c)
      : AxisKernel(c, "embedding_bag"),
        combiner(Choice<Combiner>(c, "combiner", {"sum", "mean", "sqrtn", "max"})) {}

  void Run(Call& call, const Engine& engine, const AxisInput& ids) const override {
    const tf::Tensor& params = call.Input(0);
    if (params.dtype() != tf::DT_RESOURCE) return Pool(call, engine, params, ids);
    MergeDims(DimsOf(params), "the handle of params", {}, "a scalar");
    tf::core::RefCountPtr<tf::Var> variable;
    Check(tf::LookupResource(call.op(), *Data<tf::ResourceHandle>(params), &variable));
    const tf::tf_shared_lock lock(*variable->mu());
    if (!variable->is_initialized) Fail("params is not initialized");
    Pool(call, engine, *variable->tensor(), ids);
  }

  void Pool(Call& call, const Engine& engine, const tf::Tensor& params,
            const AxisInput& ids) const {
    const Tensors weights = Inputs(call, "weights");
    const tf::DataType dtype = call.op()->expected_output_dtype(0);
    if (params.dtype() != dtype || (!weights.empty() && weights[0]->dtype() != dtype)) {
      Fail("params and weights must have dtype ", tf::DataTypeString(dtype));
    }
    const Dims table = DimsOf(params), dims = BagDims(table, ids.shape, DimsOf(weights));
    const BagJob job{params.data(),
                     table[0],
                     Product({table.begin() + 1, table.end()}),
                     {ids.rows.data, ids.dtype == tf::DT_INT64},
                     ids.rows.splits,
                     weights.empty() ? nullptr : weights[0]->data(),
                     combiner};
    engine.embedding_bag(call, job, DTypeOf(params.dtype()), call.Output(0, dims).data());
  }

  Combiner combiner;
};

// The rows as the sort reads them: strings as views.
Rows Sortable(Call& call, const AxisInput& input) {
  if (input.dtype != tf::DT_STRING) return input.rows;
  const int64_t count = Product(input.shape.values);
  auto* views = call.Scratch<std::string_view>(count);
  const auto* strings = static_cast<const tf::tstring*>(input.rows.data);
  ForEachBlock(call, count, [&](int64_t first, int64_t size) {
    std::uninitialized_copy_n(strings + first, size, views + first);
  });
  return {views, input.rows.splits, input.rows.width};
}

struct ArgsortKernel : AxisKernel {
  explicit ArgsortKernel(Construction* c)
      : AxisKernel(c, "argsort"), descending(Attribute<bool>(c, "descending")) {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    engine.argsort(call, Sortable(call, input), DTypeOf(input.dtype), descending,
                   Data<int32_t>(call.Output(0, input.shape.values)));
  }

  bool descending;
};

struct TopKKernel : AxisKernel {
  explicit TopKKernel(Construction* c) : AxisKernel(c, "top_k") {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    const int64_t k = ScalarInput(call, "k");
    CheckK(k);
    RaggedResult result(call, input.shape.inner, 1);
    engine.top_k(call, Sortable(call, input), DTypeOf(input.dtype), k, result);
    result.Finish();
  }
};

struct UniqueKernel : AxisKernel {
  explicit UniqueKernel(Construction* c) : AxisKernel(c, "unique") {}

  void Run(Call& call, const Engine& engine, const AxisInput& input) const override {
    RaggedResult result(call, {}, 1);
    engine.unique(call, Sortable(call, input), DTypeOf(input.dtype), result);
    result.Finish();
  }
};

const bool kRegistered[] = {
    Register<SliceKernel<false>>("RaggedExt>Slice"),
    Register<SliceKernel<true>>("RaggedExt>SliceGrad"),
    Register<MaskKernel<false>>("RaggedExt>Mask"),
    Register<MaskKernel<true>>("RaggedExt>MaskGrad"),
    Register<RepeatKernel<false>>("RaggedExt>Repeat"),
    Register<RepeatKernel<true>>("RaggedExt>RepeatGrad"),
    Register<TakeKernel<false>>("RaggedExt>Take"),
    Register<TakeKernel<true>>("RaggedExt>TakeGrad"),
    Register<PackKernel>("RaggedExt>Pack", {"length"}),
    Register<ReduceKernel>("RaggedExt>Reduce", {"empty"}),
    Register<IntegerMeanKernel>("RaggedExt>IntegerMean", {"empty"}),
    Register<SpreadKernel>("RaggedExt>Spread"),
    Register<FindExtremeKernel>("RaggedExt>FindExtreme"),
    Register<SoftmaxKernel>("RaggedExt>Softmax"),
    Register<CumsumKernel>("RaggedExt>Cumsum"),
    Register<EmbeddingBagKernel>("RaggedExt>EmbeddingBag"),
    Register<EmbeddingBagKernel>("RaggedExt>VariableEmbeddingBag", {"params"}),
    Register<ArgsortKernel>("RaggedExt>Argsort"),
    Register<TopKKernel>("RaggedExt>TopK", {"k"}),
    Register<UniqueKernel>("RaggedExt>Unique"),
};

}  // namespace
}  // namespace ragged_ext
