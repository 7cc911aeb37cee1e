// Kernels for the ops of ops/structure_ops.cc.
#include <algorithm>

#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

namespace ragged_ext {
namespace {

using Construction = tf::OpKernelConstruction;

Layout ReadLayout(Construction* construction) {
  return {Attribute<Dims>(construction, "ragged_ranks"),
          Attribute<Dims>(construction, "row_lengths")};
}

const tf::Tensor& ReadGradient(const Call& call, const Dims& result_dims) {
  const tf::Tensor& gradient = Input(call, "gradient");
  MergeDims(DimsOf(gradient), "the gradient", result_dims, "the result");
  return gradient;
}

void OutputReshaped(Call& call, int index, const tf::Tensor& tensor, const Dims& dims) {
  tf::TensorShape shape;
  tf::Tensor reshaped;
  if (!tf::TensorShape::BuildTensorShape(dims, &shape).ok() || !reshaped.CopyFrom(tensor, shape)) {
    Fail("cannot give shape ", Describe(dims), " to values of shape ", Describe(DimsOf(tensor)));
  }
  call.op()->set_output(index, std::move(reshaped));
}

template <bool kGradient>
class TileKernel : public Kernel {
 public:
  explicit TileKernel(Construction* c) : Kernel(c, "tile"), layout_(ReadLayout(c)) {}

  void Run(Call& call) const override {
    Operands operands(call, layout_, [](size_t) { return "input"; });
    const tf::Tensor& tensor = Input(call, "multiples");
    CheckIsVector(DimsOf(tensor), "multiples");
    const Dims multiples(Data<int64_t>(tensor), Data<int64_t>(tensor) + tensor.NumElements());
    CheckMultiples(multiples);
    const Shape shape = TileShape(operands.shapes()[0], multiples);
    const TileJob job{operands.ReadNests()[0], multiples, shape.ragged_rank};
    const tf::Tensor& values = operands.values(0);
    if constexpr (kGradient) {
      const tf::Tensor& gradient = ReadGradient(call, shape.FlatDims());
      if (shape.rank() == 0) return call.op()->set_output(0, gradient);
      EngineFor(call).tile_gradient(call, job, DTypeOf(gradient.dtype()), gradient.data(),
                                    call.Output(0, DimsOf(values)).data());
    } else {
      call.Output(1 + shape.ragged_rank, EncodeRowLengths(shape, 0));
      if (shape.rank() == 0) return call.op()->set_output(0, values);
      RaggedResult result(call, shape.Inner(), shape.ragged_rank);
      EngineFor(call).tile(call, job, ElementBytes(values.dtype()), result);
      result.Finish();
    }
  }

 private:
  Layout layout_;
};

template <bool kGradient>
class ConcatKernel : public Kernel {
 public:
  explicit ConcatKernel(Construction* c)
      : Kernel(c, Attribute<std::string>(c, "function")),
        layout_(ReadLayout(c)),
        options_{Attribute<int64_t>(c, "axis"), Attribute<std::string>(c, "function") == "stack",
                 Attribute<bool>(c, "prepend"), Attribute<bool>(c, "append"),
                 Attribute<int64_t>(c, "ragged_rank")} {}

  void Run(Call& call) const override {
    const size_t count = layout_.ragged_ranks.size(), first = options_.prepend;
    Operands operands(call, layout_,
                      [&](size_t i) { return ConcatOperandName(options_, i, count); });
    const auto [shape, axis] = InferConcat(operands.shapes(), options_);
    ConcatJob job{operands.ReadNests(), axis, shape.ragged_rank};
    for (size_t i = 0; i < count; ++i) {
      if (options_.IsShared(i, count)) {
        Share(job.operands[i], shape, axis);
        continue;
      }
      if (i > first) operands.MatchRows(job.operands, first, i, axis - 1);
      if (options_.stack) AddAxis(job.operands[i], axis);
    }
    if constexpr (kGradient) {
      const tf::Tensor& gradient = ReadGradient(call, shape.FlatDims());
      std::vector<void*> outs;
      for (size_t i = 0; i < count; ++i)
        outs.push_back(call.Output(i, DimsOf(operands.values(i))).data());
      EngineFor(call).concat_gradient(call, job, DTypeOf(gradient.dtype()), gradient.data(), outs);
    } else {
      call.Output(1 + shape.ragged_rank, EncodeRowLengths(shape, 0));
      for (int d = 1; d < axis && d <= shape.ragged_rank; ++d) {
        operands.OutputSplits(d, job.operands[first].levels[d]);
      }
      RaggedResult result(call, shape.Inner(), shape.ragged_rank);
      EngineFor(call).concat(call, job, ElementBytes(operands.values(0).dtype()), result);
      result.Finish();
    }
  }

 private:
  static void AddAxis(Nest& nest, int axis) {
    const int64_t rows = axis == 0 ? 1 : nest.levels[axis - 1].items;
    nest.levels.insert(nest.levels.begin() + axis, Splits::Uniform(rows, 1));
  }

  // Gives `prepend` or `append` the result's rank, with a single row on the axis.
  static void Share(Nest& nest, const Shape& result, int axis) {
    const bool scalar = nest.levels.empty();
    nest.sharing = scalar ? Nest::kOneElement : Nest::kSameForEachRow;
    nest.levels.insert(nest.levels.begin(), axis + scalar, Splits::Uniform(1, 1));
    for (int d = axis + 1; scalar && d < result.rank(); ++d) {
      const int64_t rows = nest.levels.back().items, size = result.dims[d];
      nest.levels.push_back({nullptr, rows, MultiplySizes(rows, size), size});
    }
  }

  Layout layout_;
  ConcatOptions options_;
};

template <bool kGradient>
class AlignKernel : public Kernel {
 public:
  explicit AlignKernel(Construction* c)
      : Kernel(c, Attribute<std::string>(c, "function")),
        layout_(ReadLayout(c)),
        names_(Attribute<std::vector<std::string>>(c, "operand_names")),
        ragged_rank_(Attribute<int64_t>(c, "ragged_rank")),
        broadcast_(Attribute<bool>(c, "broadcast")),
        operand_(kGradient ? Attribute<int64_t>(c, "operand") : 0) {}

  void Run(Call& call) const override {
    Operands operands(call, layout_, [&](size_t i) { return AlignOperandName(names_, i); });
    const std::vector<Shape>& shapes = operands.shapes();
    const Shape common = AlignShape(shapes, ragged_rank_, broadcast_);
    const std::vector<Nest> nests = operands.ReadNests();
    const std::vector<Splits> levels = CommonLevels(operands, nests, common);
    const Engine& engine = EngineFor(call);
    // The rows over which an operand with one item for each is stretched.
    const auto stretched = [&](size_t i, const void* data) {
      const int end =
          EndOfOnes(shapes[i]) < shapes[i].rank() ? EndOfOnes(shapes[i]) : common.rank();
      Rows rows{data, levels[1], Product({common.dims.begin() + end, common.dims.end()})};
      for (int d = 2; d < end; ++d) rows.splits = engine.compose(call, rows.splits, levels[d]);
      return rows;
    };

    if constexpr (kGradient) {
      if (operand_ >= shapes.size()) Fail("there is no operand ", operand_);
      const Dims dims = DimsOf(operands.values(operand_));
      const tf::Tensor& gradient =
          ReadGradient(call, AlignedDims(shapes[operand_], common, broadcast_));
      if (!IsStretched(shapes[operand_], common)) return OutputReshaped(call, 0, gradient, dims);
      engine.reduce(call, stretched(operand_, gradient.data()), DTypeOf(gradient.dtype()),
                    Reduction::kSum, nullptr, call.Output(0, dims).data());
    } else {
      for (size_t i = 0; i < shapes.size(); ++i) {
        const tf::Tensor& values = operands.values(i);
        const Dims dims = AlignedDims(shapes[i], common, broadcast_);
        if (!IsStretched(shapes[i], common)) {
          OutputReshaped(call, i, values, dims);
          continue;
        }
        CopiedValues out(call, i, dims);
        engine.spread(call, stretched(i, values.data()), ElementBytes(values.dtype()), out.data());
        out.Finish();
      }
      for (int d = 1; d <= ragged_rank_; ++d)
        operands.OutputSplits(shapes.size() + d - 1, levels[d]);
      call.Output(shapes.size() + ragged_rank_, EncodeRowLengths(common, 0));
    }
  }

 private:
  bool IsStretched(const Shape& operand, const Shape& common) const {
    return broadcast_ && IsPerRow(operand, ragged_rank_) && operand.dims != common.dims;
  }

  // The splits that all operands but the stretched ones must have.
  std::vector<Splits> CommonLevels(const Operands& operands, const std::vector<Nest>& nests,
                                   const Shape& common) const {
    std::optional<size_t> first;
    for (size_t i = 0; i < nests.size(); ++i) {
      const Shape& shape = operands.shapes()[i];
      if (shape.rank() == 0 || IsStretched(shape, common)) continue;
      if (first) operands.MatchRows(nests, *first, i, common.rank() - 1);
      if (!first || shape.ragged_rank > operands.shapes()[*first].ragged_rank) first = i;
    }
    if (first) return nests[*first].levels;
    std::vector<Splits> levels;
    for (int d = 0; d < common.rank(); ++d) {
      levels.push_back(Splits::Uniform(d ? common.counts[d - 1] : 1, common.dims[d]));
    }
    return levels;
  }

  Layout layout_;
  std::vector<std::string> names_;
  int64_t ragged_rank_;
  bool broadcast_;
  size_t operand_;
};

class CheckElementwiseKernel : public Kernel {
 public:
  explicit CheckElementwiseKernel(Construction* c) : Kernel(c, "map_values") {}

  void Run(Call& call) const override {
    ElementwiseDims(DimsOf(call.Input(0)), DimsOf(call.Input(1)));
    call.op()->set_output(0, call.Input(0));
  }
};

const bool kRegistered[] = {
    Register<TileKernel<false>>("RaggedExt>Tile", {"multiples"}),
    Register<TileKernel<true>>("RaggedExt>TileGrad", {"multiples"}),
    Register<ConcatKernel<false>>("RaggedExt>Concat"),
    Register<ConcatKernel<true>>("RaggedExt>ConcatGrad"),
    Register<AlignKernel<false>>("RaggedExt>Align"),
    Register<AlignKernel<true>>("RaggedExt>AlignGrad"),
    Register<CheckElementwiseKernel>("RaggedExt>CheckElementwise"),
};

}  // namespace
}  // namespace ragged_ext
