#include <numeric>
#include <vector>

#include "kernels/core/ragged/pack_examples.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

struct PlanExamplesKernel : AxisKernel {
  explicit PlanExamplesKernel(Construction* c)
      : AxisKernel(c), best_fit(Attribute<bool>(c, "best_fit")) {}

  void Run(Call& call, const AxisInput& input) const override {
    const int64_t length = ScalarInput(call, "length");
    CheckExampleLength(length);
    const Splits& examples = input.rows.splits;
    // The sort and the rows' bookkeeping take as much again.
    call.Reserve(
        MultiplySizes(AddSizes(examples.rows, examples.items / length), 3 * sizeof(ExamplePiece)));
    std::vector<ExamplePiece> pieces = CutExamples(examples, length);
    std::vector<int64_t> before = PlacePieces(pieces, length, best_fit);
    std::exclusive_scan(before.begin(), before.end(), before.begin(), int64_t{0});
    const int64_t count = pieces.size(), rows = before.size();
    int64_t* slots = Data<int64_t>(call.Output(0, {count + 1}));
    int64_t* table = Data<int64_t>(call.Output(1, {count, ExamplePlan::kColumns}));
    slots[count] = MultiplySizes(rows, length);
    for (const ExamplePiece& piece : pieces) {
      const int64_t at = before[piece.row] + piece.number;
      slots[at] = piece.row * length + piece.offset;
      int64_t* columns = table + at * ExamplePlan::kColumns;
      columns[ExamplePlan::kStart] = piece.start;
      columns[ExamplePlan::kLength] = piece.length;
      columns[ExamplePlan::kId] = piece.number + 1;
    }
    *Data<int64_t>(call.Output(2, {})) = rows;
  }

  bool best_fit;
};

struct PackExamplesKernel : Kernel {
  explicit PackExamplesKernel(Construction* c)
      : Kernel(c), with_labels(Attribute<bool>(c, "with_labels")) {}

  void Run(Call& call) const override {
    const AxisInput input = ReadAxis(call, call.Input(0), {}, 0);
    const int64_t rows = ScalarInput(call, "rows"), length = ScalarInput(call, "length");
    CheckExampleLength(length);
    if (rows < 0) Fail("the plan cannot have ", rows, " rows");
    const tf::Tensor& pieces = Input(call, "pieces");
    const ExamplePlan plan{
        ReadSplits(call, Input(call, "slots"), MultiplySizes(rows, length), "the slots"),
        Data<int64_t>(pieces)};
    MergeDims(DimsOf(pieces), "pieces", {plan.slots.rows, ExamplePlan::kColumns}, "the slots");
    Filler pad;
    for (const tf::Tensor* given : Inputs(call, "pad_value")) {
      pad = {given->data(), FillerItems(DimsOf(*given), "pad_value", input.shape.inner, false),
             given->dims() == 0};
    }
    const Dims dims = Chain({rows, length}, input.shape.inner);
    CopiedValues out(call, 0, dims);
    uint32_t* ids = Data<uint32_t>(call.Output(1, LabelDims(dims, with_labels)));
    uint32_t* positions = Data<uint32_t>(call.Output(2, LabelDims(dims, with_labels)));
    core::PackExamples(call, input.rows, plan, length, pad, ElementBytes(input.dtype), out.data(),
                       with_labels ? ids : nullptr, positions);
    out.Finish();
  }

  bool with_labels;
};

// Each piece's place depends on all those before it, so planning does not suit a GPU.
const bool kPlanRegistered =
    RegisterCpuKernel("RaggedExt>PlanExamples", NewKernel<PlanExamplesKernel>);
RX_KERNEL(PackExamplesKernel, "PackExamples", "rows", "length");

}  // namespace
}  // namespace ragged_ext
