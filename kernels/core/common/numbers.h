// Dtypes, and arithmetic that is written once for scalars and vectors.
#ifndef KERNELS_CORE_COMMON_NUMBERS_H_
#define KERNELS_CORE_COMMON_NUMBERS_H_

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/core/common/lanes.h"
#include "kernels/core/common/scalars.h"
#include "kernels/core/error.h"
#include "kernels/core/operands.h"
#include "kernels/core/target.h"

#if RX_GPU
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

RX_BEGIN_TARGET

enum class Half : uint16_t {};
enum class BFloat16 : uint16_t {};

// The type in which values of type T are computed.
template <class T>
using Wide = std::conditional_t<std::is_enum_v<T>, float, T>;

template <class T>
using SignedLike = std::conditional_t<sizeof(T) == 8, int64_t, int32_t>;

template <class T>
struct Tag {
  using Type = T;
};

template <class Visit>
void VisitFloat(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::kHalf:
      return visit(Tag<Half>());
    case DType::kBFloat16:
      return visit(Tag<BFloat16>());
    case DType::kFloat:
      return visit(Tag<float>());
    case DType::kDouble:
      return visit(Tag<double>());
    default:
      Fail("the values must be floats");
  }
}

inline int FloatBytes(DType dtype) {
  int bytes = 0;
  VisitFloat(dtype, [&](auto tag) { bytes = sizeof(typename decltype(tag)::Type); });
  return bytes;
}

// Integers are added as unsigned, which wraps around as TensorFlow does and is defined in C++.
template <class Visit>
void VisitForSum(DType dtype, const Visit& visit) {
  if (dtype == DType::kInt32 || dtype == DType::kUInt32) return visit(Tag<uint32_t>());
  if (dtype == DType::kInt64 || dtype == DType::kUInt64) return visit(Tag<uint64_t>());
  VisitFloat(dtype, visit);
}

template <class To, class From>
RX_HD To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

template <int N, class T>
RX_HD Vec<T, N> Splat(T value) {
  return value - Vec<T, N>{};
}

#if RX_GPU

template <int N>
RX_HD float HalfToFloat(uint32_t half) {
  return __half2float(__ushort_as_half(static_cast<uint16_t>(half)));
}

template <int N>
RX_HD uint32_t FloatToHalf(float value) {
  return __half_as_ushort(__float2half_rn(value));
}

template <int N>
RX_HD uint32_t FloatToBFloat16(float value) {
  return __bfloat16_as_ushort(__float2bfloat16_rn(value));
}

template <class T, int N>
RX_HD T ExpOfNegative(T x) {
  return std::exp(x);
}

#else

// No step goes through a subnormal float: TensorFlow's threads flush those to zero.
template <int N>
RX_HD Vec<float, N> HalfToFloat(Vec<uint32_t, N> half) {
  using Bits = Vec<uint32_t, N>;
  using Floats = Vec<float, N>;
  const Bits size = half & 0x7fff;
  const Bits normal = (size << 13) + (112u << 23);
  const Bits tiny = BitCast<Bits>(BitCast<Floats>(size | 0x3f000000) - 0.5f);
  const Bits bits = size < 0x400 ? tiny : size >= 0x7c00 ? normal | 0x7f800000 : normal;
  return BitCast<Floats>(bits | (half & 0x8000) << 16);
}

template <int N>
RX_HD Vec<uint32_t, N> FloatToHalf(Vec<float, N> value) {
  using Bits = Vec<uint32_t, N>;
  const Bits bits = BitCast<Bits>(value);
  const Bits size = bits & 0x7fffffff;
  const Bits normal = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  // Adding 0.5 leaves the value's multiples of 2^-24, rounded, in the lowest bits.
  const Bits tiny = BitCast<Bits>(BitCast<Vec<float, N>>(size) + 0.5f) - 0x3f000000;
  const Bits huge = size > 0x7f800000 ? Splat<N>(0x7e00u) : Splat<N>(0x7c00u);
  return (size < 0x38800000 ? tiny : size >= 0x47800000 ? huge : normal) | (bits >> 16 & 0x8000);
}

template <int N>
RX_HD Vec<uint32_t, N> FloatToBFloat16(Vec<float, N> value) {
  const auto bits = BitCast<Vec<uint32_t, N>>(value);
  return value != value ? Splat<N>(0x7fc0u) : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// 1/k! + x/(k+1)! + ..., up to the power kDegree - k.
template <int k, int kDegree, class T, class V>
RX_HD V ExpSeries(V x, T inverse_factorial) {
  if constexpr (k == kDegree) {
    return inverse_factorial - V{};
  } else {
    return ExpSeries<k + 1, kDegree>(x, inverse_factorial / (k + 1)) * x + inverse_factorial;
  }
}

// e^x for x <= 0 or NaN, as 2^n e^r with a small r. What would be subnormal is 0.
template <class T, int N>
RX_HD Vec<T, N> ExpOfNegative(Vec<T, N> x) {
  using Bits = Vec<std::make_unsigned_t<SignedLike<T>>, N>;
  constexpr bool kDouble = sizeof(T) == 8;
  constexpr int kFraction = kDouble ? 52 : 23;
  // Adding this rounds to an integer, and leaves it in the lowest bits with the exponent's bias.
  constexpr T kRounder = T(int64_t{3} << (kFraction - 1)) + (kDouble ? 1023 : 127);
  constexpr T kLn2High = T(0.693145751953125), kLn2Low = T(1.42860682030941723212e-6);
  const Vec<T, N> rounded = x * T(1.4426950408889634) + kRounder;
  const Vec<T, N> n = rounded - kRounder;
  const Vec<T, N> r = x - n * kLn2High - n * kLn2Low;
  const Vec<T, N> power = BitCast<Vec<T, N>>(BitCast<Bits>(rounded) << kFraction);
  const Vec<T, N> result = ExpSeries<0, kDouble ? 13 : 7>(r, T(1)) * power;
  return x < T(kDouble ? -708.0 : -87.3) ? Vec<T, N>{} : result;
}

#endif

// The instructions of F16C come with AVX2.
template <class T>
constexpr bool kConvertsByInstruction = std::is_same_v<T, Half> && RX_VECTOR_BYTES >= 32;

template <int N>
Vec<float, N> WidenByInstruction([[maybe_unused]] Vec<uint16_t, N> halves) {
  Vec<float, N> lanes{};
#if RX_VECTOR_BYTES >= 32
  if constexpr (N == 1) {
    lanes = _cvtsh_ss(halves);
  } else if constexpr (N == 4) {
    lanes = _mm_cvtph_ps(_mm_cvtsi64_si128(BitCast<int64_t>(halves)));
  } else if constexpr (N == 8) {
    lanes = _mm256_cvtph_ps((__m128i)halves);
  } else {
    lanes = _mm512_maskz_cvtph_ps(0xffff, (__m256i)halves);
  }
#endif
  return lanes;
}

template <int N>
Vec<uint16_t, N> NarrowByInstruction([[maybe_unused]] Vec<float, N> lanes) {
  Vec<uint16_t, N> halves{};
#if RX_VECTOR_BYTES >= 32
  constexpr int kRounding = _MM_FROUND_TO_NEAREST_INT;
  if constexpr (N == 1) {
    halves = _cvtss_sh(lanes, kRounding);
  } else if constexpr (N == 4) {
    halves = BitCast<Vec<uint16_t, N>>(_mm_cvtsi128_si64(_mm_cvtps_ph(lanes, kRounding)));
  } else if constexpr (N == 8) {
    halves = (Vec<uint16_t, N>)_mm256_cvtps_ph(lanes, kRounding);
  } else {
    halves = (Vec<uint16_t, N>)_mm512_maskz_cvtps_ph(0xffff, lanes, kRounding);
  }
#endif
  return halves;
}

template <int N, class T>
RX_HD Vec<Wide<T>, N> Load(const T* source, int64_t count = N) {
  if constexpr (kConvertsByInstruction<T> && N != 2) {
    return WidenByInstruction<N>(LoadFirst<N>(reinterpret_cast<const uint16_t*>(source), count));
  } else if constexpr (std::is_enum_v<T>) {
    const auto bits =
        Convert<uint32_t, N>(LoadFirst<N>(reinterpret_cast<const uint16_t*>(source), count));
    return std::is_same_v<T, Half> ? HalfToFloat<N>(bits) : BitCast<Vec<float, N>>(bits << 16);
  } else {
    return LoadFirst<N>(source, count);
  }
}

template <int N, class T>
RX_HD void Store(T* out, Vec<Wide<T>, N> lanes, int64_t count = N) {
  if constexpr (kConvertsByInstruction<T> && N != 2) {
    StoreFirst<N>(reinterpret_cast<uint16_t*>(out), NarrowByInstruction<N>(lanes), count);
  } else if constexpr (std::is_enum_v<T>) {
    const auto bits = std::is_same_v<T, Half> ? FloatToHalf<N>(lanes) : FloatToBFloat16<N>(lanes);
    StoreFirst<N>(reinterpret_cast<uint16_t*>(out), Convert<uint16_t, N>(bits), count);
  } else {
    StoreFirst<N>(out, lanes, count);
  }
}

// The logarithm of numbers that are at least 1, or NaN.
template <int N, class V>
RX_HD V Log(V lanes) {
#if !RX_GPU
  if constexpr (sizeof(V) == N * sizeof(float)) {
    // As 2^n m with m near 1, where log(m) = 2 atanh(s) has a short series.
    using Bits = Vec<int32_t, N>;
    constexpr int32_t kRootOfHalf = 0x3f3504f3;
    const Bits n = (BitCast<Bits>(lanes) & INT32_MAX) - kRootOfHalf;
    const V m = BitCast<V>((n & 0x7fffff) + kRootOfHalf);
    const V s = (m - 1.0f) / (m + 1.0f), z = s * s;
    const V series = 2.0f + z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    const V result = Convert<float, N>(n >> 23) * 0.693147181f + s * series;
    return lanes <= std::numeric_limits<float>::max() ? result : lanes;
  } else if constexpr (N > 1) {
    for (int lane = 0; lane < N; ++lane) lanes[lane] = std::log(lanes[lane]);
    return lanes;
  } else
#endif
    return std::log(lanes);
}

template <int N, class V>
RX_HD V SquareRoot(V lanes) {
  if constexpr (N == 1) {
    return std::sqrt(lanes);
#if RX_VECTOR_BYTES == 64
  } else if constexpr (sizeof(V) == 64 && N == 16) {
    return _mm512_maskz_sqrt_ps(0xffff, lanes);
#elif RX_VECTOR_BYTES == 32
  } else if constexpr (sizeof(V) == 32 && N == 8) {
    return _mm256_sqrt_ps(lanes);
#endif
  } else {
    for (int lane = 0; lane < N; ++lane) lanes[lane] = std::sqrt(lanes[lane]);
    return lanes;
  }
}

struct Multiply {
  template <class T>
  RX_HD static T Identity() {
    return 1;
  }
  template <class V>
  RX_HD V operator()(V a, V b) const {
    return a * b;
  }
};

struct Add {
  template <class T>
  RX_HD static T Identity() {
    return 0;
  }
  template <class V>
  RX_HD V operator()(V a, V b) const {
    return a + b;
  }
};

#if RX_VECTOR_BYTES >= 32
template <class V>
constexpr bool kIsFloatVector =
    std::is_same_v<V, Vec<float, 16>> || std::is_same_v<V, Vec<float, 8>> ||
    std::is_same_v<V, Vec<float, 4>>;

// GCC would compare and blend, which takes several times as long.
template <bool kLargest, class V>
V ExtremeOrSecond(V a, V b) {
  if constexpr (sizeof(V) == 64) {
    return kLargest ? _mm512_maskz_max_ps(0xffff, a, b) : _mm512_maskz_min_ps(0xffff, a, b);
  } else if constexpr (sizeof(V) == 32) {
    return kLargest ? _mm256_max_ps(a, b) : _mm256_min_ps(a, b);
  } else {
    return kLargest ? _mm_max_ps(a, b) : _mm_min_ps(a, b);
  }
}
#endif

// The larger or the smaller; NaN if either is.
template <bool kLargest>
struct Extreme {
  template <class T>
  RX_HD static T Identity() {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) {
      return kLargest ? -Limits::infinity() : Limits::infinity();
    } else {
      return kLargest ? Limits::min() : Limits::max();
    }
  }
  template <class V>
  RX_HD V operator()(V a, V b) const {
#if RX_VECTOR_BYTES >= 32
    if constexpr (kIsFloatVector<V>) {
      // The instruction gives its second operand if either is NaN, and more bits leave that a NaN.
      using Bits = Vec<int32_t, sizeof(V) / 4>;
      return (V)((Bits)ExtremeOrSecond<kLargest>(a, b) | (Bits)ExtremeOrSecond<kLargest>(b, a));
    }
#endif
    const V extreme = kLargest ? (b > a ? b : a) : (b < a ? b : a);
    return b != b ? b : extreme;
  }
};

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_NUMBERS_H_
