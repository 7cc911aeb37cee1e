// The kernel that splits strings at white space.

#include "kernels/core/text/split.h"
#include "kernels/support/call.h"
#include "kernels/support/strings.h"

namespace ragged_ext::text {
namespace {

template <class Split>
class SplitKernel : public Kernel {
 public:
  explicit SplitKernel(tf::OpKernelConstruction* construction)
      : Kernel(construction, "split_with_offsets") {}

  void Run(Call& call) const override {
    const tf::tstring* input = Data<tf::tstring>(call.Input(0));
    const int64_t count = call.Input(0).NumElements();
    const Ranges ranges(call, input, count);

    Split* splits = Data<Split>(call.Output(3, {count + 1}));
    call.ParallelFor(ranges.size(), [&](int64_t range) {
      WhitespaceSplitter splitter;
      for (int64_t i = ranges.Begin(range), end = ranges.End(range); i < end; ++i) {
        splits[i + 1] = splitter.Count(View(input[i]));
      }
    });
    int64_t total = splits[0] = 0;
    for (int64_t i = 1; i <= count; ++i) splits[i] = total += splits[i];
    CheckTokenCount<Split>(total);

    tf::tstring* tokens = Data<tf::tstring>(call.Output(0, {total}));
    int64_t* starts = Data<int64_t>(call.Output(1, {total}));
    int64_t* ends = Data<int64_t>(call.Output(2, {total}));
    call.ParallelFor(ranges.size(), [&](int64_t range) {
      WhitespaceSplitter splitter;
      for (int64_t i = ranges.Begin(range), end = ranges.End(range); i < end; ++i) {
        const std::string_view text = View(input[i]);
        splitter.Find(text, starts + splits[i], ends + splits[i]);
        for (int64_t token = splits[i], last = splits[i + 1]; token < last; ++token) {
          const size_t start = starts[token], size = ends[token] - start;
          Assign(tokens[token], {text.data() + start, size}, text.size() - start);
        }
      }
    });
  }
};

REGISTER_KERNEL_BUILDER(
    Name("RaggedExt>SplitWhitespace").Device(tf::DEVICE_CPU).TypeConstraint<int32_t>("Tsplits"),
    SplitKernel<int32_t>);
REGISTER_KERNEL_BUILDER(
    Name("RaggedExt>SplitWhitespace").Device(tf::DEVICE_CPU).TypeConstraint<int64_t>("Tsplits"),
    SplitKernel<int64_t>);

}  // namespace
}  // namespace ragged_ext::text
