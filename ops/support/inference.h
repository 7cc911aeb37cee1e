// Shape functions in terms of the core's Dims and Shape.
#ifndef OPS_SUPPORT_INFERENCE_H_
#define OPS_SUPPORT_INFERENCE_H_

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/shapes.h"
#include "ops/support/layout.h"
#include "ops/support/status.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace ragged_ext {

class Inference {
 public:
  using Context = tensorflow::shape_inference::InferenceContext;
  using Handle = tensorflow::shape_inference::ShapeHandle;

  // Ends a shape function that can say no more.
  struct UnknownRank {};

  explicit Inference(Context* context) : context_(context) {}

  Context* context() const { return context_; }

  template <class T>
  T Attribute(const char* name) const {
    T value{};
    Check(context_->GetAttr(name, &value));
    return value;
  }

  std::optional<Dims> DimsOf(Handle shape) const {
    if (!Context::RankKnown(shape)) return std::nullopt;
    Dims dims;
    for (int d = 0; d < Context::Rank(shape); ++d) {
      dims.push_back(Context::Value(context_->Dim(shape, d)));
    }
    return dims;
  }

  std::vector<std::optional<Dims>> MaybeList(const char* name) const {
    std::vector<Handle> shapes;
    Check(context_->input(name, &shapes));
    std::vector<std::optional<Dims>> list;
    for (const Handle shape : shapes) list.push_back(DimsOf(shape));
    return list;
  }

  std::vector<Dims> List(const char* name) const {
    std::vector<Dims> list;
    for (const auto& dims : MaybeList(name)) list.push_back(dims ? *dims : throw UnknownRank());
    return list;
  }

  Dims Input(const char* name) const { return List(name)[0]; }

  std::vector<Dims> Splits(const char* name) const {
    std::vector<Dims> list;
    for (const auto& dims : MaybeList(name)) list.push_back(dims.value_or(Dims{kUnknown}));
    return list;
  }

  template <class Name>
  std::vector<Shape> Operands(const Name& name) const {
    const Layout layout{Attribute<Dims>("ragged_ranks"), Attribute<Dims>("row_lengths")};
    return layout.Shapes(MaybeList("values"), Splits("splits"), name);
  }

  // The value of an int64 input, if it is known when tracing.
  std::optional<Dims> Constant(int input) const {
    const tensorflow::Tensor* tensor = context_->input_tensor(input);
    if (tensor == nullptr) return std::nullopt;
    const int64_t* data = static_cast<const int64_t*>(tensor->data());
    return Dims(data, data + tensor->NumElements());
  }

  // The value of an int64 scalar, or kUnknown if it is negative or not known when tracing.
  int64_t Size(int input) const {
    const std::optional<Dims> value = Constant(input);
    return value && value->size() == 1 ? std::max((*value)[0], kUnknown) : kUnknown;
  }

  void SetOutput(int index, const Dims& dims) const {
    std::vector<tensorflow::shape_inference::DimensionHandle> handles;
    for (const int64_t size : dims) handles.push_back(context_->MakeDim(size));
    context_->set_output(index, context_->MakeShape(handles));
  }

  // Sets the row splits, from output `first` on, and the row lengths after them.
  void SetPartitions(int first, const Shape& shape) const {
    for (int d = 0; d < shape.ragged_rank; ++d) {
      SetOutput(first + d, {shape.counts[d] == kUnknown ? kUnknown : AddSizes(shape.counts[d], 1)});
    }
    SetOutput(first + shape.ragged_rank, EncodeRowLengths(shape, kUnknown));
  }

 private:
  Context* context_;
};

// Makes a shape function of `infer`. Its errors start with the name that CallerOf gives.
inline tensorflow::OpShapeInferenceFn Infer(const char* function, void (*infer)(const Inference&)) {
  return [=](Inference::Context* context) {
    const std::string name = CallerOf(*context, function);
    for (int i = 0; i < context->num_outputs(); ++i) {
      context->set_output(i, context->UnknownShape());
    }
    return Guarded(name, [&] {
      try {
        infer(Inference(context));
      } catch (const Inference::UnknownRank&) {
      }
    });
  };
}

}  // namespace ragged_ext

#endif  // OPS_SUPPORT_INFERENCE_H_
