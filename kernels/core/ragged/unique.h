// The int32 indices of the first occurrences in each row.
#ifndef KERNELS_CORE_RAGGED_UNIQUE_H_
#define KERNELS_CORE_RAGGED_UNIQUE_H_

#include <cstdint>

#include "kernels/core/common/keys.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/mask.h"
#include "kernels/core/ragged/rows.h"

RX_BEGIN_TARGET

// See FindDuplicates.
inline void FindFirsts(Context& context, Rows input, DType dtype, int32_t* out) {
  CheckIndicesFit(context, input.splits);
  VisitKeys(input.data, dtype,
            [&](auto keys) { FindDuplicates(context, input.splits, input.width, keys, out); });
}

inline void Unique(Context& context, Rows input, DType dtype, Result& result) {
  const Splits rows = input.splits;
  int32_t* indices = context.Scratch<int32_t>(rows.items);
  FindFirsts(context, input, dtype, indices);
  uint8_t* is_first = context.Scratch<uint8_t>(rows.items);
  ForEach(context, rows.items, [=] RX_HD(int64_t i) { is_first[i] = indices[i] >= 0; });
  core::Mask(context, Rows{indices, rows, 1}, is_first, sizeof(int32_t), result);
}

RX_END_TARGET

RX_EXPORT(FindFirsts);
RX_EXPORT(Unique);

#endif  // KERNELS_CORE_RAGGED_UNIQUE_H_
