#include "kernels/support/outputs.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <new>

#include "kernels/core/ragged/rows.h"
#include "kernels/support/string_writer.h"

namespace ragged_ext {
namespace {

void CheckFitsInt32(int64_t items) {
  if (items > INT32_MAX) {
    Fail("the result has ", items, " items in one dimension, too many for int32 row splits; ",
         "use with_row_splits_dtype(tf.int64)");
  }
}

template <class Body>
void ForEachStringBlock(Call& call, const tf::Tensor& tensor, const Body& body) {
  ForEachBlock(call, tensor.NumElements(), [&](int64_t first, int64_t size) {
    body(absl::MakeSpan(Data<tf::tstring>(tensor) + first, size));
  });
}

int64_t BytesOutOfLine(Call& call, const tf::Tensor& tensor) {
  // What a string's terminator, its rounding and malloc's header can add to it.
  constexpr int64_t kOverhead = 32;
  std::atomic<int64_t> total = 0;
  ForEachStringBlock(call, tensor, [&](absl::Span<tf::tstring> strings) {
    int64_t bytes = 0;
    for (const tf::tstring& text : strings) {
      if (text.type() != tf::tstring::SMALL) bytes += text.size() + kOverhead;
    }
    total += bytes;
  });
  return total;
}

// Where the result has more strings than the inputs, it is quicker to look at those.
bool InputsAreFewerAndInline(Call& call, int64_t results) {
  absl::InlinedVector<const tf::Tensor*, 4> inputs;
  for (int i = 0; i < call.op()->num_inputs(); ++i) {
    if (call.op()->input_dtype(i) != tf::DT_STRING) continue;
    inputs.push_back(&call.Input(i));
    if ((results -= call.Input(i).NumElements()) < 0) return false;
  }
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](const tf::Tensor* input) { return BytesOutOfLine(call, *input) == 0; });
}

}  // namespace

void WriteSplits(Call& call, int index, const Splits& splits) {
  const bool wide = call.op()->expected_output_dtype(index) == tf::DT_INT64;
  if (!wide) CheckFitsInt32(splits.items);
  void* out = call.Output(index, {AddSizes(splits.rows, 1)}).data();
  core::WriteSplits(call, splits, out, wide);
}

CopiedValues::~CopiedValues() {
  // After an error, the strings must not free memory that is still the inputs'.
  if (!finished_ && tensor_.dtype() == tf::DT_STRING) {
    std::uninitialized_default_construct_n(Data<tf::tstring>(tensor_), tensor_.NumElements());
  }
}

void CopiedValues::Finish() {
  if (tensor_.dtype() == tf::DT_STRING) {
    const int64_t borrowed_bytes =
        InputsAreFewerAndInline(call_, tensor_.NumElements()) ? 0 : BytesOutOfLine(call_, tensor_);
    call_.Reserve(borrowed_bytes);
    if (borrowed_bytes == 0) {
      call_.MarkAllInline(tensor_);
    } else {
      ForEachStringBlock(call_, tensor_, [](absl::Span<tf::tstring> strings) {
        text::StringWriter writer;
        for (tf::tstring& string : strings) {
          if (string.type() == tf::tstring::SMALL) continue;
          const std::string_view borrowed = text::View(string);
          writer.Write(*new (&string) tf::tstring, borrowed, 0);
        }
        writer.Flush();
      });
    }
  }
  finished_ = true;
}

RaggedResult::RaggedResult(Call& call, Dims inner, int ragged_rank)
    : call_(call),
      inner_(std::move(inner)),
      narrow_(ragged_rank > 0 && call.op()->expected_output_dtype(1) == tf::DT_INT32) {}

void RaggedResult::CheckFits(int64_t items) const {
  if (narrow_) CheckFitsInt32(items);
}

int64_t* RaggedResult::NewSplits(int dimension, int64_t rows) {
  CheckFits(rows);
  if (call_.op()->expected_output_dtype(dimension) == tf::DT_INT64) {
    return Data<int64_t>(call_.Output(dimension, {AddSizes(rows, 1)}));
  }
  int64_t* wide = call_.Scratch<int64_t>(AddSizes(rows, 1));
  to_narrow_.emplace_back(dimension, Splits{wide, rows});
  return wide;
}

void* RaggedResult::NewValues(int64_t items) {
  CheckFits(items);
  return values_.emplace(call_, 0, Chain({items}, inner_)).data();
}

void RaggedResult::Finish() {
  if (values_) values_->Finish();
  for (const auto& [dimension, splits] : to_narrow_) WriteSplits(call_, dimension, splits);
}

}  // namespace ragged_ext
