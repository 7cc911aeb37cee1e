// The kernels that find the bytes, or the tokens, that spans cover.
#include "kernels/core/text/spans.h"

#include <cstdint>
#include <limits>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "kernels/core/text/pairing.h"
#include "kernels/support/call.h"
#include "kernels/support/strings.h"
#include "kernels/text/nested_input.h"

namespace ragged_ext::text {
namespace {

// Two inputs of one shape.
struct SpanInputs {
  SpanInputs(Call& call, const char* starts_name, const char* ends_name)
      : input(call, starts_name, starts_name), starts(ArrayOf(input)) {
    const NestedInput other(call, ends_name, ends_name);
    CheckSameShape(input.shape, other.shape);
    ends = ArrayOf(other);
  }

  static OffsetArray ArrayOf(const NestedInput& offsets) {
    return {offsets.values->data(), offsets.values->dtype() == tf::DT_INT64};
  }

  tf::Tensor& Output(Call& call, int index) const {
    return call.Output(index, input.values->shape().dim_sizes());
  }

  NestedInput input;
  OffsetArray starts, ends;
};

class SubstrKernel : public Kernel {
 public:
  explicit SubstrKernel(tf::OpKernelConstruction* construction) : Kernel(construction, "substr") {}

  void Run(Call& call) const override {
    const NestedInput input(call, "input", "input");
    const SpanInputs spans(call, "starts", "ends");
    std::vector<int64_t> storage;
    const Splits rows = Pair(input.shape, spans.input.shape, storage);
    const tf::tstring* const texts = Data<tf::tstring>(*input.values);
    const auto part = [&](int64_t row, int64_t i) {
      return Substring(View(texts[row]), spans.starts[i], spans.ends[i]);
    };

    // Spans may overlap, so the result can be far larger than the input.
    int64_t bytes = 0;
    for (int64_t row = 0, i = 0; row < rows.rows; ++row) {
      for (; i < rows[row + 1]; ++i) bytes = AddSizes(bytes, part(row, i).size());
    }
    call.Reserve(bytes);
    tf::tstring* const output = Data<tf::tstring>(spans.Output(call, 0));
    ForEachRowPart<std::monostate>(call, rows, [&](auto, int64_t row, int64_t begin, int64_t end) {
      const char* const text_end = texts[row].data() + texts[row].size();
      for (int64_t i = begin; i < end; ++i) {
        const std::string_view found = part(row, i);
        Assign(output[i], found, text_end - found.data());
      }
    });
  }
};

template <class Index>
class FindTokenSpansKernel : public Kernel {
 public:
  explicit FindTokenSpansKernel(tf::OpKernelConstruction* construction)
      : Kernel(construction, "find_token_spans") {}

  void Run(Call& call) const override {
    SpanInputs tokens(call, "token_starts", "token_ends");
    const SpanInputs spans(call, "starts", "ends");
    const Splits token_rows = tokens.input.PopRows();
    if (token_rows.longest > std::numeric_limits<Index>::max()) {
      Fail("a row has too many tokens for int32 results: pass int64 starts");
    }
    tokens.input.shape.name = "the batch of token_starts";
    std::vector<int64_t> storage;
    const Splits rows = Pair(tokens.input.shape, spans.input.shape, storage);
    Index* const firsts = Data<Index>(spans.Output(call, 0));
    Index* const stops = Data<Index>(spans.Output(call, 1));
    // With no spans, empty dense rows may be too many to walk.
    if (rows.items == 0) return;

    const auto find = [&](TokenRow& loaded, int64_t row, int64_t begin, int64_t end) {
      if (begin >= end) return;
      loaded.Load(tokens.starts, tokens.ends, token_rows[row], token_rows[row + 1], row);
      for (int64_t i = begin; i < end; ++i) {
        std::tie(firsts[i], stops[i]) = loaded.Find(spans.starts[i], spans.ends[i]);
      }
    };
    ForEachRowPart<TokenRow>(call, rows, find, token_rows.items / 8);
  }
};

REGISTER_KERNEL_BUILDER(Name("RaggedExt>Substr").Device(tf::DEVICE_CPU), SubstrKernel);
REGISTER_KERNEL_BUILDER(
    Name("RaggedExt>FindTokenSpans").Device(tf::DEVICE_CPU).TypeConstraint<int32_t>("Tstarts"),
    FindTokenSpansKernel<int32_t>);
REGISTER_KERNEL_BUILDER(
    Name("RaggedExt>FindTokenSpans").Device(tf::DEVICE_CPU).TypeConstraint<int64_t>("Tstarts"),
    FindTokenSpansKernel<int64_t>);

}  // namespace
}  // namespace ragged_ext::text
