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
  ForEachRun(context, rows, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    constexpr int N = kLanes<Index>;
    const int64_t start = rows[row];
    // One vector is written even for an empty row, which saves a branch on short rows.
    do {
      StoreFirst<N>(out + begin, Iota<Index, N>() + Index(begin - start),
                    Min<int64_t>(N, end - begin));
    } while ((begin += N) < end);
  });
}

inline void Positions(Context& context, Splits rows, bool wide, void* out) {
  if (wide) return PositionsAs(context, rows, static_cast<uint64_t*>(out));
  CheckIndicesFit(context, rows);
  PositionsAs(context, rows, static_cast<uint32_t*>(out));
}

RX_END_TARGET

RX_EXPORT(Positions);

#endif  // KERNELS_CORE_RAGGED_POSITIONS_H_
