#include "kernels/core/ragged/search.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

AxisInput ReadQueries(Call& call, const AxisInput& input) {
  AxisInput queries = ReadAxis(call, Input(call, "queries"), Inputs(call, "query_splits"), 0);
  MergeDims(input.shape.outer, "the rows searched", queries.shape.outer, "the rows looked for");
  return queries;
}

struct IsInKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    const Splits elements = ReadQueries(call, input).rows.splits;
    core::IsIn(call, Comparable(call, input), DTypeOf(input.dtype), elements,
               Data<uint8_t>(call.Output(0, {elements.items})));
  }
};

struct SearchSortedKernel : AxisKernel {
  explicit SearchSortedKernel(Construction* c)
      : AxisKernel(c), right(Attribute<bool>(c, "right")) {}

  void Run(Call& call, const AxisInput& input) const override {
    const AxisInput queries = ReadQueries(call, input);
    CheckIsVector(input.shape.values, "the flat values of sorted_sequence");
    CheckIsVector(queries.shape.values, "the flat values of values");
    core::SearchSorted(call, Comparable(call, input), Comparable(call, queries),
                       DTypeOf(input.dtype), right,
                       Data<int32_t>(call.Output(0, queries.shape.values)));
  }

  bool right;
};

RX_KERNEL(IsInKernel, "IsIn");
RX_KERNEL(SearchSortedKernel, "SearchSorted");

}  // namespace
}  // namespace ragged_ext
