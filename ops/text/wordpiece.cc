// The definitions and shape functions of the WordPiece ops.
#include "ops/support/status.h"
#include "ops/text/split.h"
#include "ops/text/traced_input.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext::text {
namespace {

using ::tensorflow::shape_inference::InferenceContext;

absl::Status DetokenizeShape(InferenceContext* c) {
  return Guarded("WordPieceTokenizer.detokenize", [&] {
    TracedInput ids(c, "ids", "ids");
    ids.PopRows();
    c->set_output(0, c->UnknownShape());
    if (!ids.rank_known) return;
    auto shape = c->Scalar();
    for (const int64_t size : ids.sizes) Check(c->Concatenate(shape, c->Vector(size), &shape));
    c->set_output(0, shape);
  });
}

// The vocabulary is a scalar: its tokens in the order of their ids, with the byte FF between them.
#define RX_WORDPIECE_OP(name, first_input) \
  REGISTER_OP(name)                        \
      .Input(first_input)                  \
      .Input("vocabulary: string")         \
      .Attr("lowercase: bool")             \
      .Attr("strip_accents: bool")         \
      .Attr("unknown_id: int")             \
      .Attr("suffix_indicator: string")    \
      .Attr("max_chars_per_word: int")

RX_WORDPIECE_OP("RaggedExt>Tokenize", "input: string")
    .Output("ids: int32")
    .Output("row_splits: Tsplits")
    .Attr("Tsplits: {int32, int64}")
    .Attr("caller: string = ''")
    .SetShapeFn(TokensShape);

RX_WORDPIECE_OP("RaggedExt>TokenizeWithOffsets", "input: string")
    .Output("ids: int32")
    .Output("starts: int64")
    .Output("ends: int64")
    .Output("row_splits: Tsplits")
    .Attr("Tsplits: {int32, int64}")
    .Attr("caller: string = ''")
    .SetShapeFn(TokensShape);

// Gives a string for each row along the last axis. The ids are dense, or a vector with row splits.
RX_WORDPIECE_OP("RaggedExt>Detokenize", "ids: Tids")
    .Input("ids_splits: Tids_splits")
    .Output("output: string")
    .Attr("Tids: {int32, int64}")
    .Attr("Tids_splits: list({int32, int64}) >= 0")
    .Attr("caller: string = ''")
    .SetShapeFn(DetokenizeShape);

#undef RX_WORDPIECE_OP

}  // namespace
}  // namespace ragged_ext::text
