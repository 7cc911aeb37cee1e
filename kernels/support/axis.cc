#include "kernels/support/axis.h"

#include <memory>
#include <string_view>
#include <utility>

namespace ragged_ext {

AxisInput ReadAxis(Call& call, const tf::Tensor& values, const Tensors& splits, int64_t axis,
                   const std::string& what) {
  AxisShape shape = SplitAtAxis(DimsOf(values), DimsOf(splits), axis);
  const int64_t length = shape.values[axis];
  const Rows rows{values.data(),
                  shape.ragged ? ReadSplits(call, *splits[0], length, what)
                               : Splits::Uniform(Product(shape.outer), length),
                  Product(shape.inner)};
  return {std::move(shape), rows, values.dtype()};
}

Rows Comparable(Call& call, const AxisInput& input) {
  if (input.dtype != tf::DT_STRING) return input.rows;
  const int64_t count = Product(input.shape.values);
  auto* views = call.Scratch<std::string_view>(count);
  const auto* strings = static_cast<const tf::tstring*>(input.rows.data);
  ForEachBlock(call, count, [&](int64_t first, int64_t size) {
    std::uninitialized_copy_n(strings + first, size, views + first);
  });
  return {views, input.rows.splits, input.rows.width};
}

}  // namespace ragged_ext
