// Vectors of RX_VECTOR_BYTES bytes, on the compiler's vector extension. A vector of one lane is a
// scalar, and on a GPU that is the only kind.
#ifndef KERNELS_CORE_COMMON_LANES_H_
#define KERNELS_CORE_COMMON_LANES_H_

#include <cstdint>
#include <cstring>
#include <type_traits>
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

template <class T, int N, class Combine>
RX_HD T FoldLanes(T value, Combine) {
  return value;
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

// Out of line, since a branch for each of many lanes is slow to compile and no faster to run.
[[gnu::noinline]] inline void CopyFewBytes(void* out, const void* source, int64_t bytes) {
  if (bytes > 0) std::memcpy(out, source, bytes);
}

// Reads `count` lanes, at most N, and touches no memory past them. The others are zero.
template <int N, class T>
Vec<T, N> LoadFirst(const T* source, int64_t count) {
  using V = Vec<T, N>;
  if constexpr (N == 1) {
    return *source;
  } else if (__builtin_constant_p(count) && count == N) {
    V lanes;
    std::memcpy(&lanes, source, sizeof(V));
    return lanes;
#if RX_VECTOR_BYTES == 64
  } else if constexpr (sizeof(V) == 64) {
    return (V)_mm512_maskz_loadu_epi8(FirstBits(count * sizeof(T)), source);
  } else if constexpr (sizeof(V) == 32) {
    return (V)_mm256_maskz_loadu_epi8(FirstBits(count * sizeof(T)), source);
  } else if constexpr (sizeof(V) == 16) {
    return (V)_mm_maskz_loadu_epi8(FirstBits(count * sizeof(T)), source);
#elif RX_VECTOR_BYTES == 32
  } else if constexpr (sizeof(V) == 32 && sizeof(T) >= 4) {
    return (V)_mm256_maskload_epi32((const int*)source, FirstWords(count * (sizeof(T) / 4)));
  } else if constexpr (sizeof(V) == 16 && sizeof(T) >= 4) {
    return (V)_mm_maskload_epi32((const int*)source,
                                 _mm256_castsi256_si128(FirstWords(count * (sizeof(T) / 4))));
#endif
  } else {
    V lanes{};
    if (count == N) {
      std::memcpy(&lanes, source, sizeof(V));
    } else if constexpr (N > 4) {
      V part{};
      CopyFewBytes(&part, source, count * sizeof(T));
      return part;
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
  } else if (__builtin_constant_p(count) && count == N) {
    std::memcpy(out, &lanes, sizeof(lanes));
#if RX_VECTOR_BYTES == 64
  } else if constexpr (sizeof(lanes) == 64) {
    _mm512_mask_storeu_epi8(out, FirstBits(count * sizeof(T)), (__m512i)lanes);
  } else if constexpr (sizeof(lanes) == 32) {
    _mm256_mask_storeu_epi8(out, FirstBits(count * sizeof(T)), (__m256i)lanes);
  } else if constexpr (sizeof(lanes) == 16) {
    _mm_mask_storeu_epi8(out, FirstBits(count * sizeof(T)), (__m128i)lanes);
#elif RX_VECTOR_BYTES == 32
  } else if constexpr (sizeof(lanes) == 32 && sizeof(T) >= 4) {
    // AMD's masked stores are slow, though quicker than a branch for each lane.
    if (count == N) return _mm256_storeu_si256((__m256i*)out, (__m256i)lanes);
    _mm256_maskstore_epi32((int*)out, FirstWords(count * (sizeof(T) / 4)), (__m256i)lanes);
  } else if constexpr (sizeof(lanes) == 16 && sizeof(T) >= 4) {
    _mm_maskstore_epi32((int*)out, _mm256_castsi256_si128(FirstWords(count * (sizeof(T) / 4))),
                        (__m128i)lanes);
#endif
  } else if (count == N) {
    std::memcpy(out, &lanes, sizeof(lanes));
  } else if constexpr (N > 4) {
    const Vec<T, N> part = lanes;
    CopyFewBytes(out, &part, count * sizeof(T));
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

// The lanes of `a` and then `b` that have these indices.
template <size_t... kIndex, class V>
[[gnu::always_inline]] inline auto Shuffle(V a, V b) {
#if defined(__clang__) || __GNUC__ >= 12
  return __builtin_shufflevector(a, b, kIndex...);
#else
  constexpr size_t N = sizeof(V) / sizeof(a[0]);
  return Vec<std::decay_t<decltype(a[0])>, sizeof...(kIndex)>{(kIndex < N ? a : b)[kIndex % N]...};
#endif
}

template <size_t kFirst, size_t kFlipped, size_t kFromSecond, class V, size_t... kLane>
[[gnu::always_inline]] inline auto Rearrange(V a, V b, std::index_sequence<kLane...>) {
  return Shuffle<((kFirst + kLane) ^ kFlipped) + (kLane & kFromSecond ? sizeof...(kLane) : 0)...>(
      a, b);
}

// N lanes of `a` and then `b`, from lane kFirst on.
template <int kFirst, int N, class V>
[[gnu::always_inline]] inline auto LanesFrom(V a, V b) {
  return Rearrange<kFirst, 0, 0>(a, b, std::make_index_sequence<N>());
}

// Swaps the lanes whose indices differ by the bits of kFlipped.
template <int kFlipped, int N, class V>
[[gnu::always_inline]] inline V SwapLanes(V lanes) {
  return Rearrange<0, kFlipped, 0>(lanes, lanes, std::make_index_sequence<N>());
}

// Takes from `b` the lanes whose index has the bit kBit.
template <int kBit, int N, class V>
[[gnu::always_inline]] inline V BlendLanes(V a, V b) {
  return Rearrange<0, 0, kBit>(a, b, std::make_index_sequence<N>());
}

// The last steps stay in whole registers: on fewer lanes, compilers would branch.
template <class T, int N, int kStep = N / 2, class Combine>
[[gnu::always_inline]] inline T FoldLanes(Vec<T, N> lanes, Combine combine) {
  if constexpr (N == 1) {
    return lanes;
  } else if constexpr (sizeof(lanes) > 16) {
    return FoldLanes<T, N / 2>(
        combine(LanesFrom<0, N / 2>(lanes, lanes), LanesFrom<N / 2, N / 2>(lanes, lanes)), combine);
  } else if constexpr (kStep > 0) {
    return FoldLanes<T, N, kStep / 2>(combine(lanes, SwapLanes<kStep, N>(lanes)), combine);
  } else {
    return lanes[0];
  }
}

// A bit for each lane in which a comparison holds.
template <int N, class V>
[[gnu::always_inline]] inline uint32_t LaneBits(V holds) {
  constexpr bool kWords = sizeof(V) == 4 * N;
#if RX_VECTOR_BYTES == 64
  if constexpr (sizeof(V) == 64) {
    return kWords ? _mm512_movepi32_mask((__m512i)holds) : _mm512_movepi64_mask((__m512i)holds);
  }
#elif RX_VECTOR_BYTES == 32
  if constexpr (sizeof(V) == 32) {
    return kWords ? _mm256_movemask_ps((__m256)holds) : _mm256_movemask_pd((__m256d)holds);
  }
#endif
  using Lane = std::conditional_t<kWords, int32_t, int64_t>;
  uint32_t bits = 0;
  for (int lane = 0; lane < N; ++lane) bits |= Lane(holds[lane]) & 1 << lane;
  return bits;
}

#endif

// One bit for each of up to 64 bytes, set where the byte is not zero.
RX_HD inline uint64_t PackBits(const uint8_t* bytes, int64_t count) {
  uint64_t bits = 0;
  if (count < 64) {
    for (int i = 0; i < count; ++i) bits |= uint64_t{bytes[i] != 0} << i;
    return bits;
  }
#if RX_VECTOR_BYTES >= 32
  for (int i = 0; i < 64; i += 32) {
    const auto is_set = LoadFirst<32>(bytes + i, 32) != 0;
    bits |= uint64_t{uint32_t(_mm256_movemask_epi8((__m256i)is_set))} << i;
  }
#else
  constexpr uint64_t kLow7 = 0x7f7f7f7f7f7f7f7f;
  for (int i = 0; i < 64; i += 8) {
    uint64_t word;
    memcpy(&word, bytes + i, 8);
    const uint64_t tops = (((word & kLow7) + kLow7) | word) & ~kLow7;
    // The product gathers the eight top bits in its highest byte.
    bits |= (tops * 0x0002040810204081 >> 56) << i;
  }
#endif
  return bits;
}

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_LANES_H_
