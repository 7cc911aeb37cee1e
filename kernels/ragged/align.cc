#include <optional>
#include <string>
#include <vector>

#include "kernels/core/ragged/align.h"
#include "kernels/core/ragged/reduce.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/ragged/spread.h"
#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

namespace ragged_ext {
namespace {

void OutputReshaped(Call& call, int index, const tf::Tensor& tensor, const Dims& dims) {
  tf::TensorShape shape;
  tf::Tensor reshaped;
  if (!tf::TensorShape::BuildTensorShape(dims, &shape).ok() || !reshaped.CopyFrom(tensor, shape)) {
    Fail("cannot give shape ", Describe(dims), " to values of shape ", Describe(DimsOf(tensor)));
  }
  call.op()->set_output(index, std::move(reshaped));
}

template <bool kGradient>
class AlignKernel : public Kernel {
 public:
  explicit AlignKernel(Construction* c)
      : Kernel(c),
        layout_(ReadLayout(c)),
        names_(Attribute<std::vector<std::string>>(c, "operand_names")),
        ragged_rank_(Attribute<int64_t>(c, "ragged_rank")),
        broadcast_(Attribute<bool>(c, "broadcast")),
        operand_(kGradient ? Attribute<int64_t>(c, "operand") : 0) {}

  void Run(Call& call) const override {
    Operands operands(call, layout_, [&](size_t i) { return AlignOperandName(names_, i); });
    const std::vector<Shape>& shapes = operands.shapes();
    const Shape common = AlignShape(shapes, ragged_rank_, broadcast_);
    const std::vector<RaggedView> views = operands.ReadViews();
    const std::vector<Splits> levels = CommonLevels(operands, views, common);
    // The rows over which an operand with one item for each is stretched.
    const auto stretched = [&](size_t i, const void* data) {
      const int end =
          EndOfOnes(shapes[i]) < shapes[i].rank() ? EndOfOnes(shapes[i]) : common.rank();
      Rows rows{data, levels[1], Product({common.dims.begin() + end, common.dims.end()})};
      for (int d = 2; d < end; ++d) rows.splits = core::Compose(call, rows.splits, levels[d]);
      return rows;
    };

    if constexpr (kGradient) {
      if (operand_ >= shapes.size()) Fail("there is no operand ", operand_);
      const Dims dims = DimsOf(operands.values(operand_));
      const tf::Tensor& gradient =
          ReadGradient(call, AlignedDims(shapes[operand_], common, broadcast_));
      if (!IsStretched(shapes[operand_], common)) return OutputReshaped(call, 0, gradient, dims);
      core::Reduce(call, stretched(operand_, gradient.data()), DTypeOf(gradient.dtype()),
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
        core::Spread(call, stretched(i, values.data()), ElementBytes(values.dtype()), out.data());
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
  std::vector<Splits> CommonLevels(const Operands& operands, const std::vector<RaggedView>& views,
                                   const Shape& common) const {
    std::optional<size_t> first;
    for (size_t i = 0; i < views.size(); ++i) {
      const Shape& shape = operands.shapes()[i];
      if (shape.rank() == 0 || IsStretched(shape, common)) continue;
      if (first) operands.MatchRows(views, *first, i, common.rank() - 1);
      if (!first || shape.ragged_rank > operands.shapes()[*first].ragged_rank) first = i;
    }
    if (first) return views[*first].levels;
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

RX_KERNEL(AlignKernel<false>, "Align");
RX_KERNEL(AlignKernel<true>, "AlignGrad");

}  // namespace
}  // namespace ragged_ext
