// The shape rule that brings several operands to one ragged shape.
#ifndef KERNELS_CORE_RAGGED_ALIGN_H_
#define KERNELS_CORE_RAGGED_ALIGN_H_

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "kernels/core/shapes.h"

namespace ragged_ext {

inline std::string AlignOperandName(const std::vector<std::string>& names, size_t i) {
  return i < names.size() ? names[i] : "operands[" + std::to_string(i) + "]";
}

// The first dimension of a dense operand, after 0, that is not or may not be of size 1.
inline int EndOfOnes(const Shape& operand) {
  int end = 1;
  while (end < operand.rank() && (operand.dims[end] == 1 || operand.dims[end] == kUnknown)) ++end;
  return end;
}

// Whether an operand is dense and holds, or may hold, one value or one item for each row.
inline bool IsPerRow(const Shape& operand, int ragged_rank) {
  const int end = EndOfOnes(operand);
  return operand.ragged_rank == 0 && end >= 2 && (end == operand.rank() || end > ragged_rank);
}

// The shape that the operands share, flattened to `ragged_rank`. With `broadcast`, that is all
// dimensions, and scalars and values per row are stretched. Without, it is only the first
// ragged_rank + 1.
inline Shape AlignShape(const std::vector<Shape>& operands, int64_t ragged_rank, bool broadcast) {
  if (operands.empty()) RefuseShape("there are no operands");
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

inline Dims AlignedDims(const Shape& operand, const Shape& common, bool broadcast) {
  if (broadcast) return operand.rank() == 0 ? Dims() : common.FlatDims();
  return Chain({common.counts.back()}, {operand.dims.begin() + common.rank(), operand.dims.end()});
}

}  // namespace ragged_ext

#endif  // KERNELS_CORE_RAGGED_ALIGN_H_
