// Consecutive items, each with numbers that belong to its row. A loop over these has no branch that
// depends on a row's length, and may use vectors.
#ifndef KERNELS_CORE_COMMON_BLOCK_H_
#define KERNELS_CORE_COMMON_BLOCK_H_

#include <cstdint>

#include "kernels/core/target.h"

RX_BEGIN_TARGET

constexpr int kBlockItems = RX_GPU ? 1 : 1024;

template <class T, int kNumbers = 1>
struct ItemBlock {
  // The CPU fills these a row at a time, with stores that may pass the row's end.
  static constexpr int kSpare = RX_GPU ? 0 : 64;

  alignas(RX_GPU ? sizeof(T) : 64) T of_row[kNumbers][kBlockItems + kSpare];
  int64_t first;
  int count;
};

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_BLOCK_H_
