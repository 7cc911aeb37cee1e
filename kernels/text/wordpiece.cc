// The kernels that tokenize and detokenize.
#include "kernels/core/text/wordpiece.h"

#include <memory>
#include <string>
#include <string_view>

#include "kernels/core/text/pairing.h"
#include "kernels/core/text/split.h"
#include "kernels/support/call.h"
#include "kernels/support/strings.h"
#include "kernels/text/nested_input.h"
#include "kernels/text/vocabulary_cache.h"

namespace ragged_ext::text {
namespace {

class WordPieceKernel : public Kernel {
 public:
  explicit WordPieceKernel(tf::OpKernelConstruction* construction)
      : Kernel(construction, "WordPieceTokenizer"),
        options_{Attribute<bool>(construction, "lowercase"),
                 Attribute<bool>(construction, "strip_accents"),
                 Attribute<int64_t>(construction, "unknown_id"),
                 Attribute<std::string>(construction, "suffix_indicator"),
                 Attribute<int64_t>(construction, "max_chars_per_word")} {}

 protected:
  std::shared_ptr<const Vocabulary> ReadVocabulary(const Call& call) const {
    return FindVocabulary(call.Input(1), options_);
  }

 private:
  const WordPieceOptions options_;
};

class TokenizeKernel : public WordPieceKernel {
 public:
  using WordPieceKernel::WordPieceKernel;

  void Run(Call& call) const override {
    const auto vocabulary = ReadVocabulary(call);
    const tf::tstring* const input = Data<tf::tstring>(call.Input(0));
    const int64_t rows = call.Input(0).NumElements();
    std::string_view* const texts = call.Scratch<std::string_view>(rows);
    for (int64_t row = 0; row < rows; ++row) texts[row] = View(input[row]);

    const bool with_offsets = num_outputs() == 4;
    const Tokenization tokens(call, *vocabulary, texts, rows, with_offsets);
    int32_t* const ids = Data<int32_t>(call.Output(0, {tokens.size()}));
    int64_t* const starts = with_offsets ? Data<int64_t>(call.Output(1, {tokens.size()})) : nullptr;
    int64_t* const ends = with_offsets ? Data<int64_t>(call.Output(2, {tokens.size()})) : nullptr;
    const tf::Tensor& splits = call.Output(num_outputs() - 1, {rows + 1});
    if (splits.dtype() == tf::DT_INT64)
      return tokens.Write(Data<int64_t>(splits), ids, starts, ends);
    CheckTokenCount<int32_t>(tokens.size());
    tokens.Write(Data<int32_t>(splits), ids, starts, ends);
  }
};

template <class Id>
class DetokenizeKernel : public WordPieceKernel {
 public:
  using WordPieceKernel::WordPieceKernel;

  void Run(Call& call) const override {
    const auto vocabulary = ReadVocabulary(call);
    NestedInput input(call, "ids", "ids");
    const Splits rows = input.PopRows();
    const Id* const ids = Data<Id>(*input.values);
    absl::InlinedVector<int64_t, 4> shape;
    for (const Splits& dimension : input.shape.dimensions) {
      if (dimension.data != nullptr) Fail<InvalidShape>("only the last axis of ids may be ragged");
      shape.push_back(dimension.longest);
    }
    tf::tstring* const output = Data<tf::tstring>(call.Output(0, shape));

    const auto join = [&](int64_t row, char* out) {
      return Detokenize(*vocabulary, ids + rows[row], rows.Length(row), row, out);
    };
    int64_t* const sizes = call.Scratch<int64_t>(rows.rows);
    ForEachRow(call, rows, [&](int64_t row) { sizes[row] = join(row, nullptr); });
    int64_t bytes = 0;
    for (int64_t row = 0; row < rows.rows; ++row) bytes = AddSizes(bytes, sizes[row]);
    call.Reserve(bytes);
    ForEachRow(call, rows, [&](int64_t row) {
      output[row].resize_uninitialized(sizes[row]);
      join(row, output[row].mdata());
    });
  }
};

REGISTER_KERNEL_BUILDER(Name("RaggedExt>Tokenize").Device(tf::DEVICE_CPU), TokenizeKernel);
REGISTER_KERNEL_BUILDER(Name("RaggedExt>TokenizeWithOffsets").Device(tf::DEVICE_CPU),
                        TokenizeKernel);
REGISTER_KERNEL_BUILDER(
    Name("RaggedExt>Detokenize").Device(tf::DEVICE_CPU).TypeConstraint<int32_t>("Tids"),
    DetokenizeKernel<int32_t>);
REGISTER_KERNEL_BUILDER(
    Name("RaggedExt>Detokenize").Device(tf::DEVICE_CPU).TypeConstraint<int64_t>("Tids"),
    DetokenizeKernel<int64_t>);

}  // namespace
}  // namespace ragged_ext::text
