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

template <class Visit>
void VisitForOrder(DType dtype, const Visit& visit) {
  if (dtype == DType::kInt32) return visit(Tag<int32_t>());
  if (dtype == DType::kInt64) return visit(Tag<int64_t>());
  VisitForSum(dtype, visit);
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

template <int N, class T>
RX_HD Vec<Wide<T>, N> Load(const T* source, int64_t count = N) {
  if constexpr (std::is_enum_v<T>) {
    const auto bits =
        Convert<uint32_t, N>(LoadFirst<N>(reinterpret_cast<const uint16_t*>(source), count));
    return std::is_same_v<T, Half> ? HalfToFloat<N>(bits) : BitCast<Vec<float, N>>(bits << 16);
  } else {
    return LoadFirst<N>(source, count);
  }
}

template <int N, class T>
RX_HD void Store(T* out, Vec<Wide<T>, N> lanes, int64_t count = N) {
  if constexpr (std::is_enum_v<T>) {
    const auto bits = std::is_same_v<T, Half> ? FloatToHalf<N>(lanes) : FloatToBFloat16<N>(lanes);
    StoreFirst<N>(reinterpret_cast<uint16_t*>(out), Convert<uint16_t, N>(bits), count);
  } else {
    StoreFirst<N>(out, lanes, count);
  }
}

template <int N, class V>
RX_HD V Log(V lanes) {
  if constexpr (N == 1) {
    return std::log(lanes);
  } else {
    for (int lane = 0; lane < N; ++lane) lanes[lane] = std::log(lanes[lane]);
    return lanes;
  }
}

template <int N, class V>
RX_HD V SquareRoot(V lanes) {
  if constexpr (N == 1) {
    return std::sqrt(lanes);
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
    const V extreme = kLargest ? (b > a ? b : a) : (b < a ? b : a);
    return b != b ? b : extreme;
  }
};

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_NUMBERS_H_
