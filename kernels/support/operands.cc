#include "kernels/support/operands.h"

#include "kernels/core/ragged/rows.h"
#include "kernels/support/outputs.h"
#include "ops/support/status.h"

namespace ragged_ext {

Tensors Inputs(const Call& call, std::string_view name) {
  int first = 0, end = 0;
  Check(call.op()->op_kernel().InputRange(name, &first, &end));
  Tensors tensors;
  for (int i = first; i < end; ++i) tensors.push_back(&call.Input(i));
  return tensors;
}

Dims DimsOf(const tf::Tensor& tensor) {
  Dims dims(tensor.dims());
  for (size_t d = 0; d < dims.size(); ++d) dims[d] = tensor.dim_size(d);
  return dims;
}

std::vector<Dims> DimsOf(const Tensors& tensors) {
  std::vector<Dims> list;
  list.reserve(tensors.size());
  for (const tf::Tensor* tensor : tensors) list.push_back(DimsOf(*tensor));
  return list;
}

DType DTypeOf(tf::DataType dtype) {
  constexpr std::pair<tf::DataType, DType> kTypes[] = {
      {tf::DT_FLOAT, DType::kFloat},   {tf::DT_DOUBLE, DType::kDouble},
      {tf::DT_HALF, DType::kHalf},     {tf::DT_BFLOAT16, DType::kBFloat16},
      {tf::DT_INT8, DType::kInt8},     {tf::DT_INT16, DType::kInt16},
      {tf::DT_INT32, DType::kInt32},   {tf::DT_INT64, DType::kInt64},
      {tf::DT_UINT8, DType::kUInt8},   {tf::DT_UINT16, DType::kUInt16},
      {tf::DT_UINT32, DType::kUInt32}, {tf::DT_UINT64, DType::kUInt64},
      {tf::DT_BOOL, DType::kUInt8},    {tf::DT_STRING, DType::kStringView}};
  for (const auto& [theirs, ours] : kTypes) {
    if (theirs == dtype) return ours;
  }
  Fail("the dtype ", tf::DataTypeString(dtype), " is not supported");
}

int ElementBytes(tf::DataType dtype) {
  if (dtype == tf::DT_STRING) return sizeof(tf::tstring);
  if (!tf::DataTypeCanUseMemcpy(dtype)) {
    Fail("the dtype ", tf::DataTypeString(dtype), " is not supported");
  }
  return tf::DataTypeSize(dtype);
}

Indices IndicesOf(const tf::Tensor& tensor) {
  return {tensor.data(), tensor.dtype() == tf::DT_INT64};
}

int64_t ScalarInput(const Call& call, std::string_view name) {
  const tf::Tensor& tensor = Input(call, name);
  MergeDims(DimsOf(tensor), name, {}, "a scalar");
  return *Data<int64_t>(tensor);
}

const tf::Tensor& ReadGradient(const Call& call, const Dims& result_dims) {
  const tf::Tensor& gradient = Input(call, "gradient");
  MergeDims(DimsOf(gradient), "the gradient", result_dims, "the result");
  return gradient;
}

Splits ReadSplits(Call& call, const tf::Tensor& splits, int64_t items, const std::string& what) {
  return core::CheckSplits(call, IndicesOf(splits), RowCount(DimsOf(splits)), items, what);
}

std::string SplitsName(const std::string& operand, int dimension) {
  return "the row splits of " + operand + " in dimension " + std::to_string(dimension);
}

void CheckNestedSplits(Call& call, const Tensors& splits, int64_t items,
                       const std::string& operand) {
  for (int d = splits.size(); d > 0; --d)
    items = ReadSplits(call, *splits[d - 1], items, SplitsName(operand, d)).rows;
}

Layout ReadLayout(Construction* construction) {
  return {Attribute<Dims>(construction, "ragged_ranks"),
          Attribute<Dims>(construction, "row_lengths")};
}

// Equal splits come to share one Splits, and so need no comparison later. Operands that may be
// equal are usually few.
void Operands::CheckPartitions() {
  struct Partition {
    const Shape* shape;
    int dimension;
    int64_t rows, items;
  };
  absl::InlinedVector<Partition, 4> partitions;
  for (const Shape& shape : shapes_) {
    for (int d = 1; d <= shape.ragged_rank; ++d) {
      partitions.push_back({&shape, d, shape.counts[d - 1], shape.counts[d]});
    }
  }
  checked_.assign(partitions.size(), {});
  for (size_t i = 0; i < partitions.size(); ++i) {
    const auto [shape, dimension, rows, items] = partitions[i];
    const tf::Tensor& tensor = *splits_[i];
    absl::InlinedVector<size_t, 4> equal = {i};
    bool differed = false;
    for (size_t j = i + 1; j < std::min(i + 16, partitions.size()); ++j) {
      const tf::Tensor& other = *splits_[j];
      if (checked_[j].data || partitions[j].rows != rows || partitions[j].items != items) continue;
      if (tensor.NumElements() != rows + 1 || other.NumElements() != rows + 1) continue;
      if (other.data() == tensor.data() && other.dtype() == tensor.dtype()) {
        equal.push_back(j);
      } else if (!differed) {
        // Checked splits are already widened.
        const Indices own = checked_[i].data ? Indices{checked_[i].data, true} : IndicesOf(tensor);
        const std::optional<Splits> both =
            core::CheckEqualSplits(call_, own, IndicesOf(other), rows, items);
        differed = !both;
        if (!both) continue;
        checked_[i] = *both;
        equal.push_back(j);
      }
    }
    if (!checked_[i].data)
      checked_[i] = ReadSplits(call_, tensor, items, SplitsName(shape->name, dimension));
    for (const size_t j : equal) checked_[j] = checked_[i];
  }
}

std::vector<RaggedView> Operands::ReadViews() {
  CheckPartitions();
  const Splits* next_checked = checked_.data();
  std::vector<RaggedView> views(shapes_.size());
  for (size_t i = 0; i < shapes_.size(); ++i) {
    const Shape& shape = shapes_[i];
    views[i].data = values_[i]->data();
    views[i].levels.reserve(shape.rank() + 1);
    for (int d = 0; d < shape.rank(); ++d) {
      Splits level =
          Splits::Uniform(d ? shape.counts[d - 1] : 1, std::max<int64_t>(shape.dims[d], 0));
      if (d >= 1 && d <= shape.ragged_rank) {
        const Splits uniform = std::exchange(level, *next_checked++);
        if (shape.dims[d] != kUnknown && level.longest > shape.dims[d]) {
          core::CheckSameRows(call_, level, uniform,
                              [name = shape.name, d](int64_t, int64_t length, int64_t said) {
                                Fail(name, " has a row of length ", length, " in dimension ", d,
                                     ", which is said to be uniform with length ", said);
                              });
          level.longest = shape.dims[d];
        }
      }
      views[i].levels.push_back(level);
    }
  }
  return views;
}

void Operands::MatchRows(const std::vector<RaggedView>& views, size_t a, size_t b, int last) const {
  for (int d = 1; d <= last; ++d) {
    const Splits &left = views[a].levels[d], &right = views[b].levels[d];
    if (left.data == right.data && left.items == right.items) continue;
    const auto refuse = [d, first = shapes_[a].name, second = shapes_[b].name](
                            int64_t row, int64_t in_first, int64_t in_second) {
      Fail("row lengths differ in dimension ", d, ": row ", row, " has length ", in_first, " in ",
           first, " and ", in_second, " in ", second);
    };
    core::CheckSameRows(call_, left, right, refuse);
  }
}

void Operands::OutputSplits(int index, const Splits& splits) const {
  const tf::DataType dtype = call_.op()->expected_output_dtype(index);
  for (size_t i = 0; i < checked_.size(); ++i) {
    if (checked_[i].data == splits.data && checked_[i].rows == splits.rows &&
        splits_[i]->dtype() == dtype) {
      return call_.op()->set_output(index, *splits_[i]);
    }
  }
  WriteSplits(call_, index, splits);
}

}  // namespace ragged_ext
