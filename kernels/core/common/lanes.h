// Vectors of RX_VECTOR_BYTES bytes, on the compiler's vector extension. A vector of one lane is a
// scalar, and on a GPU that is the only kind.
#ifndef KERNELS_CORE_COMMON_LANES_H_
#define KERNELS_CORE_COMMON_LANES_H_

#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/core/splits.h"
#include "kernels/core/target.h"

#if defined(__x86_64__) && RX_VECTOR_BYTES > 16
#include <immintrin.h>
#endif

RX_BEGIN_TARGET

#if RX_GPU

template <class T, int N>
using Vec = T;

template <class T>
constexpr int kLanes = 1;

template <class T, int N>
RX_HD T Iota() {
  return 0;
}

template <class To, int N, class From>
RX_HD To Convert(From value) {
  return static_cast<To>(value);
}

template <int N, class T>
RX_HD T LoadFirst(const T* source, int64_t) {
  return *source;
}

template <int N, class T>
RX_HD void StoreFirst(T* out, T value, int64_t) {
  *out = value;
}

#else

template <class T, int N>
struct VectorOf {
  typedef T type __attribute__((vector_size(N * sizeof(T))));
};
template <class T>
struct VectorOf<T, 1> {
  using type = T;
};
template <class T, int N>
using Vec = typename VectorOf<T, N>::type;

template <class T>
constexpr int kLanes = RX_VECTOR_BYTES / sizeof(T);

template <class T, int N, size_t... kLane>
Vec<T, N> Iota(std::index_sequence<kLane...>) {
  return Vec<T, N>{static_cast<T>(kLane)...};
}

template <class T, int N>
Vec<T, N> Iota() {
  return Iota<T, N>(std::make_index_sequence<N>());
}

template <class To, int N, class From>
Vec<To, N> Convert(From lanes) {
  if constexpr (N == 1) {
    return static_cast<To>(lanes);
  } else {
    return __builtin_convertvector(lanes, Vec<To, N>);
  }
}

#if RX_VECTOR_BYTES == 64
inline uint64_t FirstBits(uint64_t count) { return _bzhi_u64(~uint64_t{0}, count); }
#elif RX_VECTOR_BYTES == 32
inline __m256i FirstWords(int count) { return (__m256i)(Iota<int32_t, 8>() < count); }
#endif

// Reads `count` lanes, at most N, and touches no memory past them. The others are zero.
template <int N, class T>
Vec<T, N> LoadFirst(const T* source, int64_t count) {
  using V = Vec<T, N>;
  if constexpr (N == 1) {
    return *source;
#if RX_VECTOR_BYTES == 64
  } else if constexpr (sizeof(V) == 64) {
    return (V)_mm512_maskz_loadu_epi8(FirstBits(count * sizeof(T)), source);
  } else if constexpr (sizeof(V) == 32) {
    return (V)_mm256_maskz_loadu_epi8(FirstBits(count * sizeof(T)), source);
  } else if constexpr (sizeof(V) == 16) {
    return (V)_mm_maskz_loadu_epi8(FirstBits(count * sizeof(T)), source);
#elif RX_VECTOR_BYTES == 32
  } else if constexpr (sizeof(V) == 32 && sizeof(T) >= 4) {
    if (__builtin_constant_p(count) && count == N) return (V)_mm256_loadu_si256((__m256i*)source);
    return (V)_mm256_maskload_epi32((const int*)source, FirstWords(count * (sizeof(T) / 4)));
#endif
  } else {
    V lanes{};
    if (count == N) {
      std::memcpy(&lanes, source, sizeof(V));
    } else {
      for (int lane = 0; lane < N - 1; ++lane) {
        if (lane < count) lanes[lane] = source[lane];
      }
    }
    return lanes;
  }
}

template <int N, class T>
void StoreFirst(T* out, const Vec<T, N>& lanes, int64_t count) {
  if constexpr (N == 1) {
    *out = lanes;
#if RX_VECTOR_BYTES == 64
  } else if constexpr (sizeof(lanes) == 64) {
    _mm512_mask_storeu_epi8(out, FirstBits(count * sizeof(T)), (__m512i)lanes);
  } else if constexpr (sizeof(lanes) == 32) {
    _mm256_mask_storeu_epi8(out, FirstBits(count * sizeof(T)), (__m256i)lanes);
#endif
  } else if (count == N) {
    std::memcpy(out, &lanes, sizeof(lanes));
  } else {
    for (int lane = 0; lane < N - 1; ++lane) {
      if (lane < count) out[lane] = lanes[lane];
    }
  }
}

// Keeps the compiler from fusing the product that made `lanes` into the sum that takes it, which it
// would do in some copies of a loop and not in others.
template <class V>
V Rounded(V lanes) {
#if defined(__x86_64__)
  asm("" : "+v"(lanes));
#elif defined(__aarch64__)
  asm("" : "+w"(lanes));
#endif
  return lanes;
}

template <class T, int kFirst, class V, size_t... kLane>
Vec<T, sizeof...(kLane)> Part(V lanes, std::index_sequence<kLane...>) {
#if defined(__clang__) || __GNUC__ >= 12
  if constexpr (sizeof...(kLane) > 1)
    return __builtin_shufflevector(lanes, lanes, kFirst + kLane...);
#endif
  return Vec<T, sizeof...(kLane)>{lanes[kFirst + kLane]...};
}

template <class T, int N, class Combine>
T FoldLanes(Vec<T, N> lanes, Combine combine) {
  if constexpr (N == 1) {
    return lanes;
  } else {
    constexpr auto kHalf = std::make_index_sequence<N / 2>();
    return FoldLanes<T, N / 2>(combine(Part<T, 0>(lanes, kHalf), Part<T, N / 2>(lanes, kHalf)),
                               combine);
  }
}

#endif

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_LANES_H_
