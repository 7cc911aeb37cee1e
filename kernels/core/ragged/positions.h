// Each item's index in its row.
#ifndef KERNELS_CORE_RAGGED_POSITIONS_H_
#define KERNELS_CORE_RAGGED_POSITIONS_H_

#include <cstdint>

#include "kernels/core/common/lanes.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"

RX_BEGIN_TARGET

template <class Index>
void PositionsAs(Context& context, Splits rows, Index* out) {
  const auto start_of = [=] RX_HD(int64_t row, int) { return rows[row]; };
  const auto subtract = [=] RX_HD(const ItemBlock<Index>& block) {
    const int64_t first = block.first;
    for (int i = 0, count = block.count; i < count; ++i)
      out[first + i] = Index(first) + i - block.of_row[0][i];
  };
  ForEachItemBlock<Index>(context, rows, start_of, subtract, sizeof(Index));
}

inline void Positions(Context& context, Splits rows, bool wide, void* out) {
  if (wide) return PositionsAs(context, rows, static_cast<uint64_t*>(out));
  CheckIndicesFit(context, rows);
  PositionsAs(context, rows, static_cast<uint32_t*>(out));
}

RX_END_TARGET

RX_EXPORT(Positions);

#endif  // KERNELS_CORE_RAGGED_POSITIONS_H_
