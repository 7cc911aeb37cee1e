// The three products of a row's items, a number for each item, and a vector of the row: any two
// give the third. A team (item_loops.h) works on them together.
#ifndef KERNELS_CORE_COMMON_PRODUCTS_H_
#define KERNELS_CORE_COMMON_PRODUCTS_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/common/numbers.h"
#include "kernels/core/target.h"

#if defined(__CUDA_ARCH__)
#define RX_UNROLL_BY(count) RX_PRAGMA(unroll count)
#elif RX_GPU
#define RX_UNROLL_BY(count)
#else
#define RX_UNROLL_BY(count) RX_PRAGMA(GCC unroll count)
#endif

#if RX_GPU
#define RX_INLINE RX_HD inline
#else
#define RX_INLINE [[gnu::always_inline]] inline
#endif

RX_BEGIN_TARGET

// Things that lie `stride` values apart.
template <class T>
struct Strided {
  T* data;
  int64_t stride;

  RX_HD T* operator[](int64_t i) const { return data + i * stride; }
};

// Items are read a head or a few columns at a time, which hides from a CPU that all of them will
// be. So each read also asks for as much of the memory that comes next, in order, to be brought to
// the second cache.
struct ReadAhead {
  static constexpr int64_t kDistance = 64 << 10;
  const void* start;  // Null where the reads are in order anyway.
  int64_t done = 0;

  RX_INLINE void Step([[maybe_unused]] int64_t bytes) {
#if !RX_GPU
    if (!start) return;
    const uintptr_t next = reinterpret_cast<uintptr_t>(start) + kDistance + done;
    for (int64_t at = 0; at < bytes; at += 64)
      __builtin_prefetch(reinterpret_cast<void*>(next + at), 0, 2);
    done += bytes;
#endif
  }
};

// A member's share of K vectors of columns for each member of its team.
template <class W, int K, bool kWhole>
struct ColumnTile {
  static constexpr int N = kLanes<W>, kVectors = K;
  int64_t first, step, count;

  template <class T>
  RX_INLINE Vec<W, N> Read(const T* item, int k) const {
    if (!kWhole && count <= 0) return Vec<W, N>{};
    return Load<N>(item + first + k * step, kWhole ? N : count);
  }
  template <class T>
  RX_INLINE void Write(T* item, int k, Vec<W, N> lanes) const {
    if (kWhole || count > 0) Store<N>(item + first + k * step, lanes, kWhole ? N : count);
  }
};

// Calls visit(tile) on tiles that cover the columns, each as wide as the registers allow.
template <class W, class Team, class Visit>
RX_INLINE void ForEachTile(const Team& team, int64_t width, const Visit& visit) {
  constexpr int N = kLanes<W>;
  const int64_t step = team.size * N, own = team.rank * N;
  int64_t at = 0;
  if constexpr (!RX_GPU) {
    for (; width - at >= 8 * step; at += 8 * step) visit(ColumnTile<W, 8, true>{at + own, step, N});
    if (width - at >= 4 * step) visit(ColumnTile<W, 4, true>{at + own, step, N}), at += 4 * step;
  }
  for (; width - at >= 2 * step; at += 2 * step) visit(ColumnTile<W, 2, true>{at + own, step, N});
  if (width - at >= step) visit(ColumnTile<W, 1, true>{at + own, step, N}), at += step;
  if (at < width) visit(ColumnTile<W, 1, false>{at + own, step, Min<int64_t>(N, width - at - own)});
}

// Pairs of vectors in the order of memory: each item with the vector of each head in turn.
template <class T>
struct Pairs {
  const T *item, *vectors;
  int64_t heads, head_step, item_step;
  int64_t head = 0;

  RX_INLINE void Next() {
    const bool wraps = ++head == heads;
    item += wraps ? item_step : head_step;
    head = wraps ? 0 : head;
  }
};

// A member's lanes of the products of two vectors, whose width is K steps of the team: at most one
// if K is 0, and any if it is -1.
template <int K, class Team, class T>
RX_INLINE auto DotLanes(const Team& team, const T* a, const T* b, int64_t width) {
  using W = Wide<T>;
  constexpr int N = kLanes<W>;
  // Blocks of columns, and groups of blocks, keep a long sum accurate.
  constexpr int64_t kBlock = 1 << 13, kGroup = kBlock << 7;
  Vec<W, N> sum{};
  const auto add = [&](const auto& tile, const T* x, const T* y, Vec<W, N>& total) {
    Vec<W, N> part = tile.Read(x, 0) * tile.Read(y, 0);
    for (int k = 1; k < tile.kVectors; ++k) part += tile.Read(x, k) * tile.Read(y, k);
    total += part;
  };
  if constexpr (K > 0) {
    add(ColumnTile<W, K, true>{team.rank * N, team.size * N, N}, a, b, sum);
  } else if constexpr (K == 0) {
    add(ColumnTile<W, 1, false>{team.rank * N, 0, Min<int64_t>(N, width - team.rank * N)}, a, b,
        sum);
  } else {
    Vec<W, N> group{};
    for (int64_t at = 0; at < width; at += kBlock) {
      Vec<W, N> block{};
      ForEachTile<W>(team, Min(kBlock, width - at),
                     [&](auto tile) { add(tile, a + at, b + at, block); });
      group += block;
      if ((at + kBlock) % kGroup == 0) sum += group, group = Vec<W, N>{};
    }
    sum += group;
  }
  return sum;
}

// out[i] = scale * the dot product of the i-th pair
template <class Team, class T, class Out>
RX_HD void DotPairs(const Team& team, Pairs<T> pairs, int64_t count, int64_t width, Wide<T> scale,
                    Out* out, ReadAhead& shared_ahead) {
  using W = Wide<T>;
  constexpr int N = kLanes<W>, K = N == 1 ? 1 : N < 8 ? N : 8;
  const auto run = [&](auto steps) {
    ReadAhead ahead = shared_ahead;
    for (int64_t i = 0; i < count; i += K) {
      Vec<W, N> lanes[K];
      RX_UNROLL_BY(8)
      for (int k = 0; k < K; ++k) {
        lanes[k] = DotLanes<steps>(team, pairs.item, pairs.vectors + pairs.head * width, width);
        if (i + k + 1 < count) pairs.Next();
        if (steps != 0) ahead.Step((steps > 0 ? steps * N : width) * sizeof(T));
      }
      if (steps == 0) ahead.Step(K * width * sizeof(T));
      const Vec<W, K> sums = team.template SumEach<W>(lanes);
      if (team.rank == 0) Store<K>(out + i, sums * scale, Min<int64_t>(K, count - i));
    }
    shared_ahead = ahead;
  };
  // Only float32 has loops for the usual widths, since each takes long to compile.
  const int64_t step = team.size * N;
  if constexpr (std::is_same_v<T, float> && N > 1) {
    if (width <= step) return run(std::integral_constant<int, 0>());
    if (width == 2 * step) return run(std::integral_constant<int, 2>());
    if (width == 4 * step) return run(std::integral_constant<int, 4>());
  }
  run(std::integral_constant<int, -1>());
}

// Where sums go: to a result of any float type, or to the next round of a long sum.
struct SumTarget {
  void* data;
  DType dtype;

  template <class AnyTile, class V>
  RX_INLINE void Write(const AnyTile& tile, int64_t index,
                       const V (&sums)[AnyTile::kVectors]) const {
    const auto write = [&](auto* out) {
      for (int k = 0; k < AnyTile::kVectors; ++k) tile.Write(out + index, k, sums[k]);
    };
    if constexpr (std::is_same_v<V, Vec<double, AnyTile::N>>) {
      write(static_cast<double*>(data));
    } else if (dtype == DType::kFloat) {
      write(static_cast<float*>(data));
    } else if (dtype == DType::kHalf) {
      write(static_cast<Half*>(data));
    } else {
      write(static_cast<BFloat16*>(data));
    }
  }
};

// Writes factor * sum(weights[i] * items[i]) from `index` of `out` on. Null weights are ones.
template <class Team, class T, class Weight>
RX_HD void SumItems(const Team& team, Strided<const T> items, int64_t count,
                    Strided<const Weight> weights, int64_t width, Wide<T> factor, SumTarget out,
                    int64_t index, ReadAhead& shared_ahead) {
  using W = Wide<T>;
  ReadAhead ahead = shared_ahead;
  ForEachTile<W>(team, width, [&](auto tile) {
    constexpr int K = decltype(tile)::kVectors, N = kLanes<W>;
    Vec<W, N> sums[K] = {};
    for (int64_t i = 0; i < count; ++i) {
      const W weight = weights.data ? Load<1>(weights[i]) : 1;
      for (int k = 0; k < K; ++k) sums[k] += tile.Read(items[i], k) * weight;
      ahead.Step(K * N * sizeof(T));
    }
    for (int k = 0; k < K; ++k) sums[k] *= factor;
    out.Write(tile, index, sums);
  });
  shared_ahead = ahead;
}

// A weight for each item and head, and a vector for each head.
template <class T, class Weight>
struct Outer {
  Strided<const Weight> weights;
  int64_t head_stride;
  const T* vectors;
};

// out[i] = sum(weights[i, h] * vectors[h]), over the terms and the heads from `first` to `end`
template <class Team, class T, class... Terms>
RX_HD void ScaleVectors(const Team& team, Strided<T> out, int64_t count, int64_t width,
                        int64_t first, int64_t end, ReadAhead& shared_ahead, Terms... terms) {
  using W = Wide<T>;
  ReadAhead ahead = shared_ahead;
  ForEachTile<W>(team, width, [&](auto tile) {
    constexpr int K = decltype(tile)::kVectors, N = kLanes<W>;
    for (int64_t i = 0; i < count; ++i) {
      Vec<W, N> sums[K] = {};
      // Unrolled, it needs more registers than a GPU thread has.
      RX_UNROLL_BY(1)
      for (int64_t head = first; head < end; ++head) {
        const auto add = [&](const auto& term) {
          const W weight = Load<1>(term.weights[i] + head * term.head_stride);
          for (int k = 0; k < K; ++k) sums[k] += tile.Read(term.vectors + head * width, k) * weight;
        };
        (add(terms), ...);
      }
      for (int k = 0; k < K; ++k) tile.Write(out[i], k, sums[k]);
      ahead.Step(K * N * sizeof(T));
    }
  });
  shared_ahead = ahead;
}

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_PRODUCTS_H_
