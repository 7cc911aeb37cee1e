// How ops take ragged operands: all flat values, then all row splits, outermost first, with the
// attributes `ragged_ranks` (one an operand) and `row_lengths` (one a partition, -1 if ragged).
#ifndef OPS_SUPPORT_LAYOUT_H_
#define OPS_SUPPORT_LAYOUT_H_

#include <optional>
#include <string>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

struct Layout {
  Dims ragged_ranks;
  Dims row_lengths;

  template <class Name>
  std::vector<Shape> Shapes(const std::vector<std::optional<Dims>>& values,
                            const std::vector<Dims>& splits, const Name& name) const {
    bool fits = ragged_ranks.size() == values.size() && row_lengths.size() == splits.size();
    std::vector<Shape> shapes;
    size_t first = 0;
    for (size_t i = 0; fits && i < values.size(); ++i) {
      if (!(fits = static_cast<size_t>(ragged_ranks[i]) <= splits.size() - first)) break;
      Dims rows, lengths;
      for (const size_t end = first + ragged_ranks[i]; first < end; ++first) {
        rows.push_back(RowCount(splits[first]));
        lengths.push_back(row_lengths[first]);
      }
      shapes.push_back(MakeShape(name(i), values[i], rows, lengths));
    }
    if (!fits || first != splits.size()) {
      Fail<InvalidShape>("ragged_ranks and row_lengths do not describe ", values.size(),
                         " operands with ", splits.size(), " row partitions");
    }
    return shapes;
  }
};

// A tensor's shape is all that a shape function can give. So the uniform row lengths of a result
// come back as the shape of an empty tensor: 0, then each length plus 1, or `ragged` for none.
inline Dims EncodeRowLengths(const Shape& shape, int64_t ragged) {
  Dims dims = {0};
  for (int d = 1; d <= shape.ragged_rank; ++d) {
    dims.push_back(shape.dims[d] == kUnknown ? ragged : AddSizes(shape.dims[d], 1));
  }
  return dims;
}

}  // namespace ragged_ext

#endif  // OPS_SUPPORT_LAYOUT_H_
