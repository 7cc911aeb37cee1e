// What tracing knows of a text op's input that may be ragged.
#ifndef OPS_TEXT_TRACED_INPUT_H_
#define OPS_TEXT_TRACED_INPUT_H_

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/shapes.h"
#include "kernels/core/text/pairing.h"
#include "ops/support/status.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext::text {

// The operand in the inputs INPUT and INPUT_splits.
struct TracedInput {
  using ShapeHandle = ::tensorflow::shape_inference::ShapeHandle;

  TracedInput(::tensorflow::shape_inference::InferenceContext* c, const std::string& input,
              std::string_view name)
      : name(name) {
    std::vector<ShapeHandle> values, splits;
    Check(c->input(input, &values));
    Check(c->input(input + "_splits", &splits));
    flat = values[0];
    rank_known = c->RankKnown(flat);
    for (int i = 0; i < c->Rank(flat); ++i) sizes.push_back(c->Value(c->Dim(flat, i)));
    if (splits.empty() || sizes.empty()) return;
    const int64_t count = c->Rank(splits[0]) == 1 ? c->Value(c->Dim(splits[0], 0)) : kUnknown;
    sizes[0] = kUnknown;
    sizes.insert(sizes.begin(), splits.size(), kUnknown);
    if (count > 0) sizes[0] = count - 1;
  }

  void PopRows() {
    if (!rank_known) return;
    if (sizes.empty()) Fail<InvalidShape>(name, " must have rank 1 or more");
    sizes.pop_back();
  }

  // As Pair does when the op runs.
  void CheckPairsWith(const TracedInput& offsets) const {
    const auto may_be_one = [](int64_t size) { return size == 1 || size == kUnknown; };
    if (!std::all_of(sizes.begin(), sizes.end(), may_be_one)) CheckPrefixOf(offsets);
  }

  void CheckSameShape(const TracedInput& other) const {
    CheckPrefixOf(other);
    other.CheckPrefixOf(*this);
  }

  void CheckPrefixOf(const TracedInput& other) const {
    if (rank_known && other.rank_known) CheckPrefix(name, sizes, other.name, other.sizes);
  }

  std::string_view name;
  ShapeHandle flat;
  bool rank_known;
  Dims sizes;
};

}  // namespace ragged_ext::text

#endif  // OPS_TEXT_TRACED_INPUT_H_
