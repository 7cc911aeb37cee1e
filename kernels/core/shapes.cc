#include "kernels/core/shapes.h"

#include <algorithm>
#include <utility>

namespace ragged_ext {

int64_t Times(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  return a == kUnknown || b == kUnknown ? kUnknown : MultiplySizes(a, b);
}

int64_t Plus(int64_t a, int64_t b) {
  return a == kUnknown || b == kUnknown ? kUnknown : AddSizes(a, b);
}

std::string Describe(const Dims& dims) {
  std::string text = "(";
  for (const int64_t size : dims) {
    text += Join(text.size() > 1 ? ", " : "", size == kUnknown ? "None" : std::to_string(size));
  }
  return text + (dims.size() == 1 ? ",)" : ")");
}

Dims Chain(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int64_t Product(const Dims& dims) {
  if (std::find(dims.begin(), dims.end(), 0) != dims.end()) return 0;
  int64_t product = 1;
  for (const int64_t size : dims) product = Times(product, size);
  return product;
}

Dims MergeDims(const Dims& a, std::string_view a_name, const Dims& b, std::string_view b_name) {
  Dims merged = a;
  bool fits = a.size() == b.size();
  for (size_t d = 0; fits && d < a.size(); ++d) {
    fits = !Conflict(a[d], b[d]);
    merged[d] = std::max(a[d], b[d]);
  }
  if (!fits) {
    RefuseShape("shapes differ: ", Describe(a), " for ", a_name, " and ", Describe(b), " for ",
                b_name);
  }
  return merged;
}

int64_t RowCount(const Dims& splits) {
  if (splits.size() != 1 || splits[0] == 0) {
    RefuseShape("row splits must be a vector that starts with 0, but have shape ",
                Describe(splits));
  }
  return splits[0] == kUnknown ? kUnknown : splits[0] - 1;
}

Shape MakeShape(std::string name, const std::optional<Dims>& flat_dims, const Dims& rows,
                const Dims& row_lengths) {
  Shape shape{std::move(name), {}, rows, static_cast<int>(rows.size()), flat_dims.has_value()};
  if (rows.empty()) {
    shape.dims = flat_dims.value_or(Dims());
  } else {
    const Dims flat = flat_dims.value_or(Dims{kUnknown});
    if (flat.empty()) RefuseShape(shape.name, " has row splits, but its values are a scalar");
    shape.dims = Chain(Chain({rows[0]}, row_lengths), {flat.begin() + 1, flat.end()});
    shape.counts.push_back(flat[0]);
  }
  for (int d = 1; d <= shape.ragged_rank; ++d) {
    if (shape.dims[d] < kUnknown ||
        Conflict(shape.counts[d],
                 shape.dims[d] < 0 ? kUnknown : Times(shape.counts[d - 1], shape.dims[d]))) {
      RefuseShape(shape.name, " cannot have rows of length ", shape.dims[d], " in dimension ", d);
    }
  }
  CompleteCounts(shape);
  return shape;
}

void CheckIsVector(const Dims& dims, std::string_view name) {
  if (dims.size() != 1) RefuseShape(name, " must be a vector, but has shape ", Describe(dims));
}

std::string Describe(const Shape& shape) {
  return Join(shape.name, " has shape ", Describe(shape.dims));
}

void RefuseRanks(const Shape& a, const Shape& b) {
  RefuseShape("ranks differ: ", Describe(a), " and ", Describe(b));
}

void CheckRaggedRank(const Shape& operand, int64_t needed, int64_t ragged_rank, int rank) {
  if (ragged_rank < needed || ragged_rank >= rank) {
    RefuseShape("the result cannot have ragged rank ", ragged_rank, ": ", Describe(operand));
  }
}

void CompleteCounts(Shape& shape) {
  shape.counts.resize(shape.dims.size(), kUnknown);
  for (int d = 0; d < shape.rank(); ++d) {
    if (shape.counts[d] == kUnknown)
      shape.counts[d] = Times(d ? shape.counts[d - 1] : 1, shape.dims[d]);
  }
}

void CommonSize::Add(const Shape& operand, int dimension) {
  const int64_t size = operand.dims[dimension];
  if (Conflict(size_, size)) {
    RefuseShape("sizes differ in dimension ", dimension, ", ", size_, " against ", size, ": ",
                Describe(*source_), " and ", Describe(operand));
  }
  if (size_ == kUnknown) size_ = size, source_ = &operand;
  if (count_ == kUnknown) count_ = operand.counts[dimension];
}

AxisShape SplitAtAxis(const Dims& values, const std::vector<Dims>& splits, int64_t axis) {
  const bool ragged = !splits.empty();
  if (splits.size() > 1) RefuseShape("there can be only one tensor of row splits");
  if (axis < 0 || axis >= static_cast<int64_t>(values.size()) || (ragged && axis != 0)) {
    RefuseShape("axis ", axis, " is out of range for values of shape ", Describe(values));
  }
  return {values, ragged ? Dims{RowCount(splits[0])} : Dims(values.begin(), values.begin() + axis),
          Dims(values.begin() + axis + 1, values.end()), static_cast<int>(axis), ragged};
}

void CheckOneOrEach(const Dims& dims, std::string_view name, int64_t count, std::string_view what) {
  if (dims.empty() || (dims.size() == 1 && !Conflict(dims[0], count))) return;
  RefuseShape(name, " has shape ", Describe(dims),
              ", but must be a scalar or have one entry for each ", what, ": shape ",
              Describe(Dims{count}));
}

}  // namespace ragged_ext
