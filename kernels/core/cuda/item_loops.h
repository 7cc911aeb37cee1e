// The GPU's loops over items together with a value of their row.
#ifndef KERNELS_CORE_CUDA_ITEM_LOOPS_H_
#define KERNELS_CORE_CUDA_ITEM_LOOPS_H_

#include <cstdint>

#include "kernels/core/common/numbers.h"
#include "kernels/core/cuda/loops.h"
#include "kernels/core/cuda/team.h"

RX_BEGIN_TARGET

constexpr int64_t kTeamItems = 64;

// A warp, or part of one, whose lanes take neighbouring columns.
struct ColumnTeam {
  int rank, size;
  unsigned mask;

  template <class T, class Combine>
  RX_HD T Reduce(T value, [[maybe_unused]] Combine combine) const {
    RX_ON_DEVICE(value = WarpTeam(1, size).Reduce(value, combine));
    return value;
  }
  template <class T>
  RX_HD T Sum(T value) const {
    return Reduce(value, Add());
  }
  template <class T>
  RX_HD T SumEach(const T (&values)[1]) const {
    return Sum(values[0]);
  }
  template <class T>
  RX_HD T Largest(T value) const {
    return Reduce(value, Extreme<true>());
  }
  // Lets each member read what the others have written.
  RX_HD void Meet() const { RX_ON_DEVICE(__syncwarp(mask)); }
};

template <class Body>
void ForEachTeam(Context& context, const Splits& rows, int64_t width, int64_t /*item_work*/,
                 Body body) {
  int bits = 0;
  while ((1 << bits) < Min<int64_t>(width, kWarpLanes)) ++bits;
  Launch(context, rows.rows << bits, [=] __device__(int64_t thread) {
    const WarpTeam lanes(1, 1 << bits);
    body(ColumnTeam{lanes.rank, lanes.depth, lanes.mask}, thread >> bits);
  });
}

template <class T, class Body>
void ForEachSpread(Context& context, const Splits& rows, const T* row_values, Body body) {
  ForEachItem(context, rows,
              [=] __device__(int64_t row, int64_t item) { body(item, 1, row_values + row); });
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_ITEM_LOOPS_H_
