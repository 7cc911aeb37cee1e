// The shape function of the ops that split strings into tokens.
#ifndef OPS_TEXT_SPLIT_H_
#define OPS_TEXT_SPLIT_H_

#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext::text {

// The last output divides the others into a row for each string of the flattened first input.
inline absl::Status TokensShape(::tensorflow::shape_inference::InferenceContext* c) {
  const int last = c->num_outputs() - 1;
  const auto tokens = c->Vector(c->UnknownDim());
  for (int i = 0; i < last; ++i) c->set_output(i, tokens);
  ::tensorflow::shape_inference::DimensionHandle splits;
  TF_RETURN_IF_ERROR(c->Add(c->NumElements(c->input(0)), 1, &splits));
  c->set_output(last, c->Vector(splits));
  return absl::OkStatus();
}

}  // namespace ragged_ext::text

#endif  // OPS_TEXT_SPLIT_H_
