// The CPU's loops over items together with a value of their row.
#ifndef KERNELS_CORE_CPU_ITEM_LOOPS_H_
#define KERNELS_CORE_CPU_ITEM_LOOPS_H_

#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/core/common/numbers.h"
#include "kernels/core/cpu/loops.h"

RX_BEGIN_TARGET

constexpr int64_t kTeamItems = 256;

// The sums of each two neighbouring lanes of `a`, and then those of `b`.
template <class T, class V, size_t... kLane>
[[gnu::always_inline]] inline V AddNeighbours(V a, V b, std::index_sequence<kLane...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, 2 * kLane...) +
         __builtin_shufflevector(a, b, 2 * kLane + 1 ...);
#else
  const Vec<SignedLike<T>, sizeof...(kLane)> evens{2 * kLane...};
  return __builtin_shuffle(a, b, evens) + __builtin_shuffle(a, b, evens + 1);
#endif
}

// A team is one thread, and its vectors do what a GPU's lanes do.
struct ColumnTeam {
  static constexpr int rank = 0, size = 1;

  // Adds up the lanes of each of K vectors, in shared steps.
  template <class T, int K>
  [[gnu::always_inline]] Vec<T, K> SumEach(Vec<T, kLanes<T>> (&lanes)[K]) const {
    constexpr int N = kLanes<T>;
#pragma GCC unroll 4
    for (int step = 1; step < N; step *= 2) {
      for (int k = 0; k < K; k += 2 * step) {
        lanes[k] = AddNeighbours<T>(lanes[k], lanes[(k + step) % K], std::make_index_sequence<N>());
      }
    }
    return LanesFrom<0, K>(lanes[0], lanes[0]);
  }
  template <class T>
  T Sum(Vec<T, kLanes<T>> lanes) const {
    return FoldLanes<T, kLanes<T>>(lanes, Add());
  }
  template <class T>
  T Largest(Vec<T, kLanes<T>> lanes) const {
    return FoldLanes<T, kLanes<T>>(lanes, Extreme<true>());
  }
  // Lets each member read what the others have written.
  void Meet() const {}
};

template <class Body>
void ForEachTeam(Context& context, const Splits& rows, int64_t /*width*/, int64_t item_work,
                 const Body& body) {
  ForEachStretch(context, rows, 1, Max<int64_t>(item_work, 1), [&](Cut from, Cut to) {
    const Body local = body;
    for (int64_t row = from.row; row < to.row; ++row) local(ColumnTeam(), row);
  });
}

// The row values are written to a buffer that stays in the cache. Each row writes whole vectors
// past its end, for the next row to overwrite, so a short row costs no branch on its length.
template <class T, class Body>
void ForEachSpread(Context& context, const Splits& splits, const T* row_values, const Body& body) {
  if (splits.items == 0) return;
  ForEachStretch(context, splits, 1, 2 * sizeof(T), [&](Cut from, Cut to) {
    constexpr int64_t kBlock = 1024, kStep = 16, N = kLanes<T>;
    const Body local = body;
    const Splits rows = splits;
    T buffer[kBlock + kStep];
    int64_t row = from.row;
    for (int64_t begin = from.element; begin < to.element; begin += kBlock) {
      const int64_t count = Min(kBlock, to.element - begin);
      for (int64_t at = 0;; ++row) {
        const int64_t row_end = rows[row + 1] - begin, end = Min(row_end, count);
        const Vec<T, N> lanes = Splat<N>(row_values[row]);
        do {
          for (int i = 0; i < kStep; i += N) std::memcpy(buffer + at + i, &lanes, sizeof(lanes));
        } while ((at += kStep) < end);
        if (row_end >= count) break;
        at = end;
      }
      local(begin, count, buffer);
    }
  });
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_ITEM_LOOPS_H_
