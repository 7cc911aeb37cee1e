#include "kernels/core/shapes.h"

#include <algorithm>
#include <utility>

#include "kernels/core/error.h"

namespace ragged_ext {
namespace {

template <class... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  Fail<InvalidShape>(parts...);
}

int64_t Times(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  return a == kUnknown || b == kUnknown ? kUnknown : MultiplySizes(a, b);
}

int64_t Plus(int64_t a, int64_t b) {
  return a == kUnknown || b == kUnknown ? kUnknown : AddSizes(a, b);
}

bool Conflict(int64_t a, int64_t b) { return a != kUnknown && b != kUnknown && a != b; }

std::string Describe(const Shape& shape) {
  return Join(shape.name, " has shape ", ragged_ext::Describe(shape.dims));
}

[[noreturn]] void RefuseRanks(const Shape& a, const Shape& b) {
  Refuse("ranks differ: ", Describe(a), " and ", Describe(b));
}

// Fills in the counts that follow from uniform sizes.
void CompleteCounts(Shape& shape) {
  shape.counts.resize(shape.dims.size(), kUnknown);
  for (int d = 0; d < shape.rank(); ++d) {
    if (shape.counts[d] == kUnknown)
      shape.counts[d] = Times(d ? shape.counts[d - 1] : 1, shape.dims[d]);
  }
}

// One dimension on which operands must agree.
class CommonSize {
 public:
  void Add(const Shape& operand, int dimension) {
    const int64_t size = operand.dims[dimension];
    if (Conflict(size_, size)) {
      Refuse("sizes differ in dimension ", dimension, ", ", size_, " against ", size, ": ",
             Describe(*source_), " and ", Describe(operand));
    }
    if (size_ == kUnknown) size_ = size, source_ = &operand;
    if (count_ == kUnknown) count_ = operand.counts[dimension];
  }

  int64_t size() const { return size_; }
  int64_t count() const { return count_; }

 private:
  const Shape* source_ = nullptr;
  int64_t size_ = kUnknown;
  int64_t count_ = kUnknown;
};

void CheckRaggedRank(const Shape& operand, int64_t needed, int64_t ragged_rank, int rank) {
  if (ragged_rank < needed || ragged_rank >= rank) {
    Refuse("the result cannot have ragged rank ", ragged_rank, ": ", Describe(operand));
  }
}

// The operands of a concat, with the result's dimensions mapped to their own.
class ConcatOperands {
 public:
  ConcatOperands(const std::vector<Shape>& operands, const ConcatOptions& options, int axis)
      : operands_(operands), options_(options), axis_(axis) {}

  bool IsShared(size_t i) const { return options_.IsShared(i, operands_.size()); }

  // Calls visit(operand, its dimension) for those that have the result's dimension `d`.
  template <class Visit>
  void ForEachWith(int d, const Visit& visit) const {
    for (size_t i = 0; i < operands_.size(); ++i) {
      const int own = IsShared(i) ? d - axis_ : d - (options_.stack && d > axis_);
      if (own >= 0 && own < operands_[i].rank()) visit(operands_[i], own);
    }
  }

  bool AllHave(int d) const {
    int missing = 0;
    for (const Shape& operand : operands_) missing += !operand.rank_known || operand.rank() > 0;
    ForEachWith(d, [&](const Shape&, int) { --missing; });
    return missing == 0;
  }

  // The items of dimension `d`, from the axis on, that operand `i` has.
  int64_t Count(size_t i, int d, const Shape& result) const {
    const Shape& operand = operands_[i];
    if (options_.stack && d == axis_) return d == 0 ? 1 : result.counts[d - 1];
    if (IsShared(i) && operand.rank_known && operand.rank() == 0) {
      return Product({result.dims.begin() + axis_ + 1, result.dims.begin() + d + 1});
    }
    const int own = IsShared(i) ? d - axis_ : d - options_.stack;
    return own < operand.rank() ? operand.counts[own] : kUnknown;
  }

  int64_t SizeOnAxis() const {
    if (options_.stack) return operands_.size();
    int64_t total = 0;
    for (const Shape& operand : operands_) total += operand.rank_known && operand.rank() == 0;
    ForEachWith(axis_, [&](const Shape& operand, int d) { total = Plus(total, operand.dims[d]); });
    return AllHave(axis_) ? total : kUnknown;
  }

  // A ragged dimension after the axis is uniform only if all operands have the same size there.
  int64_t SizeIfSame(int d) const {
    std::optional<int64_t> same;
    ForEachWith(d, [&](const Shape& operand, int own) {
      same = same.value_or(operand.dims[own]) == operand.dims[own] ? operand.dims[own] : kUnknown;
    });
    return same && AllHave(d) ? *same : kUnknown;
  }

 private:
  const std::vector<Shape>& operands_;
  const ConcatOptions& options_;
  int axis_;
};

void CheckShared(const Shape& shared, const Shape& reference, const Shape& result, int axis) {
  if (!shared.rank_known) return;
  if (shared.rank() != 0 && shared.rank() != result.rank() - axis) {
    Refuse(Describe(shared), ", but must be a scalar or have rank ", result.rank() - axis,
           " to go along axis ", axis, ": ", Describe(reference));
  }
  for (int d = axis + 1; shared.rank() == 0 && d <= result.ragged_rank; ++d) {
    if (result.dims[d] != kUnknown) continue;
    Refuse(shared.name, " is a scalar, which cannot fill the ragged dimension ", d, ": ",
           Describe(reference));
  }
}

}  // namespace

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
    Refuse("shapes differ: ", Describe(a), " for ", a_name, " and ", Describe(b), " for ", b_name);
  }
  return merged;
}

int64_t RowCount(const Dims& splits) {
  if (splits.size() != 1 || splits[0] == 0) {
    Refuse("row splits must be a vector that starts with 0, but have shape ", Describe(splits));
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
    if (flat.empty()) Refuse(shape.name, " has row splits, but its values are a scalar");
    shape.dims = Chain(Chain({rows[0]}, row_lengths), {flat.begin() + 1, flat.end()});
    shape.counts.push_back(flat[0]);
  }
  for (int d = 1; d <= shape.ragged_rank; ++d) {
    if (shape.dims[d] < kUnknown ||
        Conflict(shape.counts[d],
                 shape.dims[d] < 0 ? kUnknown : Times(shape.counts[d - 1], shape.dims[d]))) {
      Refuse(shape.name, " cannot have rows of length ", shape.dims[d], " in dimension ", d);
    }
  }
  CompleteCounts(shape);
  return shape;
}

void CheckIsVector(const Dims& dims, std::string_view name) {
  if (dims.size() != 1) Refuse(name, " must be a vector, but has shape ", Describe(dims));
}

void CheckMultiples(const Dims& multiples) {
  for (size_t d = 0; d < multiples.size(); ++d) {
    if (multiples[d] < 0) {
      Refuse("multiples must not be negative, but is ", multiples[d], " for dimension ", d);
    }
  }
}

Shape TileShape(const Shape& input, const Dims& multiples) {
  Shape result = input;
  if (!input.rank_known && multiples.size() >= input.dims.size()) {
    result.dims.resize(multiples.size(), kUnknown);
    result.counts.resize(multiples.size(), kUnknown);
    result.rank_known = true;
  }
  if (multiples.size() != result.dims.size()) {
    Refuse("multiples has ", multiples.size(),
           " entries, but needs one for each dimension: ", Describe(input));
  }
  int64_t copies = 1;
  for (int d = 0; d < result.rank(); ++d) {
    const bool ragged = d >= 1 && d <= input.ragged_rank && input.dims[d] == kUnknown;
    if (!ragged) result.dims[d] = Times(result.dims[d], multiples[d]);
    copies = result.counts[d] == 0 ? 0 : Times(copies, multiples[d]);
    result.counts[d] = Times(result.counts[d], copies);
  }
  return result;
}

ConcatShape InferConcat(const std::vector<Shape>& operands, const ConcatOptions& options) {
  const size_t count = operands.size();
  if (count <= size_t{options.prepend} + options.append) Refuse("there are no operands");
  if (options.stack && (options.prepend || options.append)) Refuse("nothing can be added to rows");
  const Shape* reference = nullptr;
  for (size_t i = 0; i < count; ++i) {
    if (options.IsShared(i, count) || !operands[i].rank_known) continue;
    if (!reference) reference = &operands[i];
    if (operands[i].rank() != reference->rank()) RefuseRanks(*reference, operands[i]);
  }
  Shape result{"the result", {}, {}, static_cast<int>(options.ragged_rank), reference != nullptr};
  if (!reference) return {result};

  const int rank = reference->rank() + options.stack;
  if (options.axis < -rank || options.axis >= rank) {
    Refuse("axis ", options.axis, " is out of range: ", Describe(*reference));
  }
  const int axis = options.axis + (options.axis < 0 ? rank : 0);
  const ConcatOperands joined(operands, options, axis);
  for (size_t i = 0; i < count; ++i) {
    const int own = operands[i].ragged_rank;
    const int shift = joined.IsShared(i) ? axis : options.stack && axis <= own;
    CheckRaggedRank(operands[i], own > 0 ? own + shift : 0, options.ragged_rank, rank);
  }

  result.dims.resize(rank, kUnknown);
  for (size_t i = 0; i < count; ++i) {
    if (joined.IsShared(i) && operands[i].rank() > 0)
      CheckShared(operands[i], *reference, result, axis);
  }
  for (int d = 0; d < rank; ++d) {
    if (d == axis) {
      result.dims[d] = joined.SizeOnAxis();
    } else if (d > axis && d <= result.ragged_rank) {
      result.dims[d] = joined.SizeIfSame(d);
    } else {
      CommonSize common;
      joined.ForEachWith(d, [&](const Shape& operand, int own) { common.Add(operand, own); });
      result.dims[d] = common.size();
      if (d < axis) result.counts.push_back(common.count());
    }
  }
  for (size_t i = 0; i < count; ++i) {
    if (joined.IsShared(i)) CheckShared(operands[i], *reference, result, axis);
  }
  CompleteCounts(result);
  const int64_t rows = axis == 0 ? 1 : result.counts[axis - 1];
  for (int d = axis; d <= result.ragged_rank; ++d) {
    int64_t total = 0;
    for (size_t i = 0; i < count; ++i) {
      total = Plus(total, Times(joined.Count(i, d, result), joined.IsShared(i) ? rows : 1));
    }
    if (total != kUnknown) result.counts[d] = total;
  }
  return {result, axis};
}

int EndOfOnes(const Shape& operand) {
  int end = 1;
  while (end < operand.rank() && (operand.dims[end] == 1 || operand.dims[end] == kUnknown)) ++end;
  return end;
}

bool IsPerRow(const Shape& operand, int ragged_rank) {
  const int end = EndOfOnes(operand);
  return operand.ragged_rank == 0 && end >= 2 && (end == operand.rank() || end > ragged_rank);
}

Shape AlignShape(const std::vector<Shape>& operands, int64_t ragged_rank, bool broadcast) {
  if (operands.empty()) Refuse("there are no operands");
  const Shape& highest =
      *std::max_element(operands.begin(), operands.end(), [](const Shape& a, const Shape& b) {
        return std::pair(a.ragged_rank > 0, a.rank()) < std::pair(b.ragged_rank > 0, b.rank());
      });
  if (broadcast && highest.rank() == 0 && ragged_rank == 0) return highest;
  const auto stretches = [&](const Shape& operand) {
    return broadcast && IsPerRow(operand, ragged_rank);
  };
  for (const Shape& operand : operands) {
    CheckRaggedRank(operand, operand.ragged_rank, ragged_rank,
                    (broadcast ? highest : operand).rank());
    const bool column = stretches(operand) && EndOfOnes(operand) == operand.rank() &&
                        operand.rank() < highest.rank();
    if (broadcast && !column && operand.rank() != 0 && operand.rank() != highest.rank()) {
      RefuseRanks(highest, operand);
    }
  }
  Shape result{"the result", {}, {}, static_cast<int>(ragged_rank)};
  for (int d = 0; d < (broadcast ? highest.rank() : ragged_rank + 1); ++d) {
    CommonSize common;
    bool all_ones = true;
    for (const Shape& operand : operands) {
      if (d >= operand.rank()) continue;
      all_ones &= operand.dims[d] == 1;
      if (d == 0 || !stretches(operand) || d >= EndOfOnes(operand)) common.Add(operand, d);
    }
    result.dims.push_back(all_ones ? 1 : common.size());
    result.counts.push_back(d == 0 ? common.count() : kUnknown);
  }
  for (const Shape& operand : operands) {
    if (stretches(operand)) continue;
    for (int d = 1; d < std::min(operand.rank(), result.rank()); ++d) {
      result.counts[d] = std::max(result.counts[d], operand.counts[d]);
    }
  }
  CompleteCounts(result);
  return result;
}

Dims AlignedDims(const Shape& operand, const Shape& common, bool broadcast) {
  if (broadcast) return operand.rank() == 0 ? Dims() : common.FlatDims();
  return Chain({common.counts.back()}, {operand.dims.begin() + common.rank(), operand.dims.end()});
}

AxisShape SplitAtAxis(const Dims& values, const std::vector<Dims>& splits, int64_t axis) {
  const bool ragged = !splits.empty();
  if (splits.size() > 1) Refuse("there can be only one tensor of row splits");
  if (axis < 0 || axis >= static_cast<int64_t>(values.size()) || (ragged && axis != 0)) {
    Refuse("axis ", axis, " is out of range for values of shape ", Describe(values));
  }
  return {values, ragged ? Dims{RowCount(splits[0])} : Dims(values.begin(), values.begin() + axis),
          Dims(values.begin() + axis + 1, values.end()), static_cast<int>(axis), ragged};
}

Dims SpreadDims(const AxisShape& rows, const Dims& row_values) {
  const auto item = row_values.begin() + std::min(rows.outer.size(), row_values.size());
  MergeDims({row_values.begin(), item}, "row_values", rows.outer, "the rows");
  return Chain({rows.values.begin(), rows.values.begin() + rows.axis + 1},
               {item, row_values.end()});
}

Dims TakeDims(const AxisShape& input, const AxisShape& indices) {
  const Dims outer = MergeDims(input.outer, "the rows of input", indices.outer, "those of indices");
  const Dims inner = indices.inner.empty() ? input.inner
                                           : MergeDims(input.inner, "the items of input",
                                                       indices.inner, "those of indices");
  return Chain(Chain(indices.ragged ? Dims() : outer, {indices.values[indices.axis]}), inner);
}

void CheckOneOrEach(const Dims& dims, std::string_view name, int64_t count, std::string_view what) {
  if (dims.empty() || (dims.size() == 1 && !Conflict(dims[0], count))) return;
  Refuse(name, " has shape ", Describe(dims), ", but must be a scalar or have one entry for each ",
         what, ": shape ", Describe(Dims{count}));
}

void CheckRepeats(const Dims& repeats, int64_t items) {
  if (repeats != Dims{1}) CheckOneOrEach(repeats, "repeats", items, "item");
}

void CheckK(int64_t k) {
  if (k < 0) Refuse("k must not be negative, but is ", k);
}

std::vector<AxisShape> PackSegments(const std::vector<Dims>& values,
                                    const std::vector<Dims>& splits) {
  if (values.size() != splits.size()) Refuse("each segment needs one tensor of row splits");
  std::vector<AxisShape> segments;
  for (size_t i = 0; i < values.size(); ++i)
    segments.push_back(SplitAtAxis(values[i], {splits[i]}, 0));
  return segments;
}

Dims PackDims(const std::vector<AxisShape>& segments, int64_t length) {
  Dims merged = segments[0].Reduced();
  for (size_t i = 1; i < segments.size(); ++i) {
    const std::string name = "those of segments[" + std::to_string(i) + "]";
    merged = MergeDims(merged, "the rows and items of segments[0]", segments[i].Reduced(), name);
  }
  merged.insert(merged.begin() + 1, length);
  return merged;
}

int64_t FillerItems(const Dims& filler, std::string_view name, const Dims& item, bool several) {
  if (filler.empty()) return 1;
  const bool many = several && filler.size() == item.size() + 1;
  MergeDims({filler.begin() + many, filler.end()}, name, item, "an item of the segments");
  return many ? filler[0] : 1;
}

void CheckRoomForSpecials(int64_t length, int64_t start, int64_t separator, int64_t end,
                          int64_t segments) {
  if (length < 0) Refuse("length must not be negative, but is ", length);
  const int64_t needed = Plus(Plus(start, end), Times(separator, segments - 1));
  if (length < needed) Refuse("length is ", length, ", but the special values alone need ", needed);
}

Dims BagDims(const Dims& params, const AxisShape& ids, const std::vector<Dims>& weights) {
  if (params.empty()) Refuse("params must not be a scalar");
  if (!ids.inner.empty()) Refuse("ids must be pooled along their last axis");
  if (weights.size() > 1) Refuse("there can be only one tensor of weights");
  if (!weights.empty()) MergeDims(ids.values, "ids", weights[0], "weights");
  return Chain(ids.outer, {params.begin() + 1, params.end()});
}

Dims ElementwiseDims(const Dims& result, const Dims& operand) {
  if (!std::equal(result.begin(), result.end(), operand.begin(), operand.end(),
                  [](int64_t a, int64_t b) { return !Conflict(a, b); })) {
    Refuse("fn must give one value for each element, but gave shape ", Describe(result),
           " for flat values of shape ", Describe(operand));
  }
  return MergeDims(result, "", operand, "");
}

}  // namespace ragged_ext
