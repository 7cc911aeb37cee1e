// Teams: the threads that share one row.
//
// A team is `depth` ranks of `columns` neighbouring lanes. A lane keeps to one column, and the
// ranks take the row's items in turn, so the team reads consecutive addresses. Both numbers are
// powers of two. Every thread of a team must make the same calls.
#ifndef KERNELS_CORE_CUDA_TEAM_H_
#define KERNELS_CORE_CUDA_TEAM_H_

#include <cstdint>

#include "kernels/core/cuda/launch.h"

RX_BEGIN_TARGET

// The sum of the ranks before this one, and that of all ranks.
template <class T>
struct Scanned {
  T before, total;
};

__device__ inline int Lane() { return threadIdx.x % kWarpLanes; }

// A warp, or part of one.
struct WarpTeam {
  int columns, depth, rank;
  unsigned mask;

  __device__ WarpTeam(int columns, int depth) : columns(columns), depth(depth) {
    const int size = columns * depth, place = Lane() & (size - 1);
    rank = place >> (__ffs(columns) - 1);
    mask = ~0u >> (kWarpLanes - size) << (Lane() - place);
  }

  // Gives every rank the combination of all ranks' values.
  template <class T, class Combine>
  __device__ T Reduce(T value, Combine combine) const {
    for (int step = columns; step < columns * depth; step *= 2) {
      value = combine(value, __shfl_xor_sync(mask, value, step));
    }
    return value;
  }

  template <class T>
  __device__ Scanned<T> Scan(T value) const {
    Scanned<T> sums{0, value};
    for (int step = columns; step < columns * depth; step *= 2) {
      const T other = __shfl_xor_sync(mask, sums.total, step);
      if (Lane() & step) sums.before += other;
      sums.total += other;
    }
    return sums;
  }
};

// A whole block. Each warp works alone first, and the warps then meet in shared memory.
struct BlockTeam {
  WarpTeam warp;
  int depth, rank;

  __device__ explicit BlockTeam(int columns)
      : warp(columns, kWarpLanes / columns),
        depth(warp.depth * kBlockWarps),
        rank(Warp() * warp.depth + warp.rank) {}

  __device__ static int Warp() { return threadIdx.x / kWarpLanes; }

  // Calls visit(w, value) with the value of each warp, in order.
  template <class T, class Visit>
  __device__ static void Exchange(T value, const Visit& visit) {
    __shared__ T values[kBlockWarps][kWarpLanes];
    values[Warp()][Lane()] = value;
    __syncthreads();
    RX_UNROLL
    for (int w = 0; w < kBlockWarps; ++w) visit(w, values[w][Lane()]);
    __syncthreads();
  }

  template <class T, class Combine>
  __device__ T Reduce(T value, Combine combine) const {
    T total = Combine::template Identity<T>();
    Exchange(warp.Reduce(value, combine), [&](int, T part) { total = combine(total, part); });
    return total;
  }

  template <class T>
  __device__ Scanned<T> Scan(T value) const {
    const Scanned<T> own = warp.Scan(value);
    Scanned<T> sums{own.before, 0};
    Exchange(own.total, [&](int w, T part) {
      if (w == Warp()) sums.before += sums.total;
      sums.total += part;
    });
    return sums;
  }
};

// Combines term(i) for i from `begin` to `end`, in an order that depends only on the team's shape.
template <class T, class Team, class Combine, class Term>
__device__ T CombineTerms(const Team& team, int64_t begin, int64_t end, Combine combine,
                          const Term& term) {
  // Several loads are started before any is needed.
  constexpr int kLoads = 4;
  T total = Combine::template Identity<T>();
  int64_t i = begin + team.rank;
  for (; i + (kLoads - 1) * team.depth < end; i += kLoads * team.depth) {
    T terms[kLoads];
    RX_UNROLL
    for (int k = 0; k < kLoads; ++k) terms[k] = term(i + k * team.depth);
    total = combine(total, combine(combine(terms[0], terms[1]), combine(terms[2], terms[3])));
  }
  for (; i < end; i += team.depth) total = combine(total, term(i));
  return team.Reduce(total, combine);
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_TEAM_H_
