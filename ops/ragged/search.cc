#include "ops/support/signatures.h"

namespace ragged_ext {
namespace {

#define QUERIES                             \
  Input("values: T")                        \
      .Input("splits: Tsplits")             \
      .Input("queries: T")                  \
      .Input("query_splits: Tquery_splits") \
      .Attr("T: {" ORDERED "}")             \
      .Attr("Tsplits: {int32, int64}")      \
      .Attr("Tquery_splits: {int32, int64}")

void InferQueries(const Inference& op) {
  MergeDims({RowCount(op.Splits("splits")[0])}, "the rows searched",
            {RowCount(op.Splits("query_splits")[0])}, "the rows looked for");
  op.SetOutput(0, {SplitAtAxis(op.Input("queries"), op.Splits("query_splits"), 0).values[0]});
}

// Each row of `values` holds the values to look among, and after them its row of `queries`.
REGISTER_OP("RaggedExt>IsIn").QUERIES.Output("output: bool").INFERRED("isin", InferQueries);

REGISTER_OP("RaggedExt>SearchSorted")
    .QUERIES.Output("output: int32")
    .Attr("right: bool = false")
    .INFERRED("searchsorted", InferQueries);

}  // namespace
}  // namespace ragged_ext
