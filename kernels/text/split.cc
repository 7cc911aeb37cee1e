// The kernel that splits strings at white space.

#include "kernels/core/text/split.h"

#include <vector>

#include "kernels/core/text/parts.h"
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
    Parts parts;
    call.ParallelFor(ranges.size(), [&](int64_t range) {
      WhitespaceSplitter splitter;
      for (int64_t i = ranges.Begin(range), end = ranges.End(range); i < end; ++i) {
        const std::string_view text = View(input[i]);
        if (IsLong(text.size())) parts.Add(i, text, WhitespaceSplitter::CanCutBefore);
        splits[i + 1] = IsLong(text.size()) ? 0 : splitter.Count(text);
      }
    });
    // Each part's tokens, counted from the first of its row.
    std::vector<int64_t> firsts(parts.size()), counts(parts.size());
    parts.ForEachRange(call, [&](int64_t begin, int64_t end) {
      WhitespaceSplitter splitter;
      for (int64_t i = begin; i < end; ++i) counts[i] = splitter.Count(parts[i].text);
    });
    for (int64_t i = 0; i < parts.size(); ++i) {
      firsts[i] = splits[parts[i].row + 1];
      splits[parts[i].row + 1] += counts[i];
    }
    int64_t total = splits[0] = 0;
    for (int64_t i = 1; i <= count; ++i) splits[i] = total += splits[i];
    CheckTokenCount<Split>(total);

    tf::tstring* tokens = Data<tf::tstring>(call.Output(0, {total}));
    int64_t* starts = Data<int64_t>(call.Output(1, {total}));
    int64_t* ends = Data<int64_t>(call.Output(2, {total}));
    const auto write = [=](WhitespaceSplitter& splitter, const Part& part, int64_t first,
                           int64_t stop) {
      splitter.Find(part.text, starts + first, ends + first, part.begin);
      const std::string_view text = View(input[part.row]);
      for (int64_t token = first; token < stop; ++token) {
        const size_t start = starts[token], size = ends[token] - start;
        Assign(tokens[token], {text.data() + start, size}, text.size() - start);
      }
    };
    call.ParallelFor(ranges.size(), [&](int64_t range) {
      WhitespaceSplitter splitter;
      for (int64_t i = ranges.Begin(range), end = ranges.End(range); i < end; ++i) {
        const std::string_view text = View(input[i]);
        if (!IsLong(text.size())) write(splitter, {i, 0, text}, splits[i], splits[i + 1]);
      }
    });
    parts.ForEachRange(call, [&](int64_t begin, int64_t end) {
      WhitespaceSplitter splitter;
      for (int64_t i = begin; i < end; ++i) {
        const int64_t first = splits[parts[i].row] + firsts[i];
        write(splitter, parts[i], first, first + counts[i]);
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
