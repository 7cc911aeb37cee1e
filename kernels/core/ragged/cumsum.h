// Running sums within rows.
#ifndef KERNELS_CORE_RAGGED_CUMSUM_H_
#define KERNELS_CORE_RAGGED_CUMSUM_H_

#include "kernels/core/common/numbers.h"
#include "kernels/core/mechanisms.h"

RX_BEGIN_TARGET

inline void Cumsum(Context& context, Rows input, DType dtype, bool exclusive, bool reverse,
                   void* out) {
  if (input.splits.items == 0 || input.width == 0) return;
  VisitForSum(dtype, [&](auto tag) {
    ScanRows(context, input, exclusive, reverse, static_cast<typename decltype(tag)::Type*>(out));
  });
}

RX_END_TARGET

RX_EXPORT(Cumsum);

#endif  // KERNELS_CORE_RAGGED_CUMSUM_H_
