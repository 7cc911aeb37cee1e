#include <string>
#include <vector>

#include "kernels/core/ragged/concat.h"
#include "kernels/support/devices.h"
#include "kernels/support/operands.h"
#include "kernels/support/outputs.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
class ConcatKernel : public Kernel {
 public:
  explicit ConcatKernel(Construction* c)
      : Kernel(c),
        layout_(ReadLayout(c)),
        options_{Attribute<int64_t>(c, "axis"), Attribute<std::string>(c, "function") == "stack",
                 Attribute<bool>(c, "prepend"), Attribute<bool>(c, "append"),
                 Attribute<int64_t>(c, "ragged_rank")} {}

  void Run(Call& call) const override {
    const size_t count = layout_.ragged_ranks.size(), first = options_.prepend;
    Operands operands(call, layout_,
                      [&](size_t i) { return ConcatOperandName(options_, i, count); });
    const auto [shape, axis] = InferConcat(operands.shapes(), options_);
    ConcatJob job{operands.ReadViews(), axis, shape.ragged_rank};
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
      core::ConcatGradient(call, job, DTypeOf(gradient.dtype()), gradient.data(), outs);
    } else {
      call.Output(1 + shape.ragged_rank, EncodeRowLengths(shape, 0));
      for (int d = 1; d < axis && d <= shape.ragged_rank; ++d) {
        operands.OutputSplits(d, job.operands[first].levels[d]);
      }
      RaggedResult result(call, shape.Inner(), shape.ragged_rank);
      core::Concat(call, job, ElementBytes(operands.values(0).dtype()), result);
      result.Finish();
    }
  }

 private:
  static void AddAxis(RaggedView& view, int axis) {
    const int64_t rows = axis == 0 ? 1 : view.levels[axis - 1].items;
    view.levels.insert(view.levels.begin() + axis, Splits::Uniform(rows, 1));
  }

  // Gives `prepend` or `append` the result's rank, with a single row on the axis.
  static void Share(RaggedView& view, const Shape& result, int axis) {
    const bool scalar = view.levels.empty();
    view.sharing = scalar ? RaggedView::kOneElement : RaggedView::kSameForEachRow;
    view.levels.insert(view.levels.begin(), axis + scalar, Splits::Uniform(1, 1));
    for (int d = axis + 1; scalar && d < result.rank(); ++d) {
      const int64_t rows = view.levels.back().items, size = result.dims[d];
      view.levels.push_back({nullptr, rows, MultiplySizes(rows, size), size});
    }
  }

  Layout layout_;
  ConcatOptions options_;
};

RX_KERNEL(ConcatKernel<false>, "Concat");
RX_KERNEL(ConcatKernel<true>, "ConcatGrad");

}  // namespace
}  // namespace ragged_ext
