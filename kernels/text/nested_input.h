// Reads the text kernels' inputs that may be ragged.
#ifndef KERNELS_TEXT_NESTED_INPUT_H_
#define KERNELS_TEXT_NESTED_INPUT_H_

#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/text/pairing.h"
#include "kernels/support/call.h"
#include "kernels/support/operands.h"
#include "ops/support/status.h"

namespace ragged_ext::text {

// The operand in the inputs INPUT and INPUT_splits.
struct NestedInput {
  NestedInput(Call& call, const std::string& input, std::string_view name) : shape{name, {}} {
    tf::OpInputList splits;
    Check(call.op()->input(input, &values));
    Check(call.op()->input_list(input + "_splits", &splits));
    if (values->dims() == 0) {
      if (splits.size() > 0) Fail<InvalidShape>(name, " has row splits, but scalar values");
      return;
    }
    std::vector<Splits>& dimensions = shape.dimensions;
    dimensions.resize(1 + splits.size());
    int64_t items = values->dim_size(0);
    for (int i = splits.size(); i > 0; --i) {
      dimensions[i] =
          ReadSplits(call, splits[i - 1], items, "the row splits of " + std::string(name));
      items = dimensions[i].rows;
    }
    dimensions[0] = Splits::Uniform(1, items);
    for (int i = 1; i < values->dims(); ++i) {
      MultiplySizes(shape.Count(), values->dim_size(i));
      dimensions.push_back(Splits::Uniform(shape.Count(), values->dim_size(i)));
    }
  }

  // Removes the last dimension from the shape, and returns it.
  Splits PopRows() {
    if (shape.dimensions.empty()) Fail<InvalidShape>(shape.name, " must have rank 1 or more");
    const Splits rows = shape.dimensions.back();
    shape.dimensions.pop_back();
    return rows;
  }

  const tf::Tensor* values = nullptr;
  Nesting shape;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_TEXT_NESTED_INPUT_H_
