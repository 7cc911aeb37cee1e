// Sum, product, mean, variance and its root, and extremes with their indices.
#ifndef KERNELS_CORE_RAGGED_REDUCE_H_
#define KERNELS_CORE_RAGGED_REDUCE_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/core/common/passes.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"

namespace ragged_ext {

// kIntegerMean takes int32 or int64, and gives doubles.
enum class Reduction { kSum, kMean, kMax, kMin, kVariance, kDeviation, kProduct, kIntegerMean };

}  // namespace ragged_ext

RX_BEGIN_TARGET

// Each value less the first of its row. The mean of these is small, so rounding it does not hurt
// the variance, however large the values are.
template <class T>
struct Shifted : SumPass<Wide<T>> {
  static constexpr bool kRowVectors = true;
  const T* values;

  template <class At>
  RX_HD Vec<Wide<T>, At::kWidth> operator()(const At& at) const {
    return at.Value(values) - at.FirstValue(values);
  }
};

template <class T>
struct SquaredDeviations : Shifted<T> {
  bool root;

  template <int N, class Length>
  RX_HD Vec<Wide<T>, N> Finish(Vec<Wide<T>, N> sum, Length length) const {
    const auto variance = Shifted<T>::template Finish<N>(sum, length);
    return root ? SquareRoot<N>(variance) : variance;
  }
  template <class At, class V>
  RX_HD V operator()(const At& at, V shifted_mean) const {
    const V deviation = Shifted<T>::operator()(at) - shifted_mean;
    return deviation * deviation;
  }
};

// Doubles hold a sum that would overflow the integers' own type.
template <class T>
struct IntegersAsDoubles : SumPass<double> {
  static constexpr bool kRowVectors = true;
  const T* values;

  template <class At>
  RX_HD Vec<double, At::kWidth> operator()(const At& at) const {
    return Convert<double, At::kWidth>(at.Value(values));
  }
};

template <int N, class V, class Bits>
RX_HD V FlipBits(V lanes, Bits flip) {
  return BitCast<V>(BitCast<Vec<Bits, N>>(lanes) ^ flip);
}

// Values with some bits flipped, so that the wanted extreme is the largest of a signed type. One
// compiled pass then serves both extremes, and unsigned integers too.
template <class T>
struct FlippedValues : Pass<Extreme<true>, Wide<T>> {
  static constexpr bool kRowVectors = true;
  const T* values;
  SignedLike<Wide<T>> flip, flip_back;

  template <class At>
  RX_HD Vec<Wide<T>, At::kWidth> operator()(const At& at) const {
    return FlipBits<At::kWidth>(at.Value(values), flip);
  }
  template <int N, class Length>
  RX_HD Vec<Wide<T>, N> Finish(Vec<Wide<T>, N> largest, Length) const {
    return FlipBits<N>(largest, flip_back);
  }
};

// Calls visit(tag, pass) with the pass that gives the largest or the smallest values.
template <class Visit>
void VisitExtreme(const void* data, DType dtype, bool largest, const Visit& visit) {
  const auto flipped = [&](auto tag) {
    using T = typename decltype(tag)::Type;
    using Bits = SignedLike<Wide<T>>;
    constexpr Bits kSign = std::numeric_limits<Bits>::min();
    const bool is_unsigned = dtype == DType::kUInt32 || dtype == DType::kUInt64;
    const Bits flip = (is_unsigned ? kSign : 0) ^ (largest                 ? 0
                                                   : std::is_integral_v<T> ? -1
                                                                           : kSign);
    visit(tag, FlippedValues<T>{{}, static_cast<const T*>(data), flip, flip});
  };
  if (dtype == DType::kInt32 || dtype == DType::kUInt32) return flipped(Tag<int32_t>());
  if (dtype == DType::kInt64 || dtype == DType::kUInt64) return flipped(Tag<int64_t>());
  VisitFloat(dtype, flipped);
}

// Each value's index in its row if it is the row's extreme, and otherwise a larger number.
template <class T>
struct IndicesOfExtreme : Pass<Extreme<false>, SignedLike<Wide<T>>> {
  using Index = SignedLike<Wide<T>>;
  static constexpr bool kSeeksExtreme = true, kRowVectors = true;
  FlippedValues<T> values;

  template <class At, class V>
  RX_HD Vec<Index, At::kWidth> operator()(const At& at, V extreme) const {
    const V value = values(at);
    const auto indices = at.template Position<Index>();
    const auto others =
        value != value ? indices : Splat<At::kWidth>(Extreme<false>::Identity<Index>());
    return value == extreme ? indices : others;
  }
};

// Stores each row's index, or -1 for an empty row.
struct StoreIndex {
  static constexpr bool kRowVectors = true;
  int64_t* out;

  template <int N, class Length, class V>
  RX_HD void Write(int64_t /*row*/, Length length, int64_t at, V index, int64_t count) const {
    using Index = std::conditional_t<sizeof(V) == 8 * N, int64_t, int32_t>;
    StoreFirst<N>(out + at, Convert<int64_t, N>(index | EmptyMask<Index, N>(length)), count);
  }
};

// A mean, variance or deviation, in doubles that are scaled so that no sum of them overflows.
template <class T>
RX_HD double MomentWithoutOverflow(const T* values, int64_t length, int64_t stride,
                                   Reduction reduction) {
  constexpr double kScale = sizeof(T) == 8 ? 0x1p-600 : 1;
  const auto scaled = [=](int64_t i) { return Load<1>(values + i * stride) * kScale; };
  const double shift = reduction == Reduction::kMean ? 0 : scaled(0);
  double mean = 0, squares = 0;
  for (int64_t i = 0; i < length && mean == mean; ++i) mean += scaled(i) - shift;
  mean /= length;
  if (reduction == Reduction::kMean || mean != mean) return mean / kScale;
  for (int64_t i = 0; i < length; ++i) {
    const double deviation = scaled(i) - shift - mean;
    squares += deviation * deviation;
  }
  return reduction == Reduction::kDeviation ? std::sqrt(squares / length) / kScale
                                            : squares / length / kScale / kScale;
}

// A result that is not finite may come from a sum that overflowed, so it is computed again.
template <class T>
void MendOverflows(Context& context, Rows input, Reduction reduction, T* out) {
  constexpr int N = kLanes<Wide<T>>, kBlock = RX_GPU ? 1 : 256;
  const int64_t results = input.splits.rows * input.width;
  const auto mend = [=] RX_HD(int64_t block) {
    const int64_t begin = block * kBlock, end = Min(begin + kBlock, results);
    Vec<Wide<T>, N> zero_if_finite{};
    for (int64_t i = begin; i < end; i += N)
      zero_if_finite += Load<N>(out + i, Min<int64_t>(N, end - i)) * 0;
    if (FoldLanes<Wide<T>, N>(zero_if_finite, Add()) == 0) return;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i / input.width, length = input.splits.Length(row);
      if (length == 0 || Load<1>(out + i) * 0 == 0) continue;
      const T* first =
          static_cast<const T*>(input.data) + input.splits[row] * input.width + i % input.width;
      Store<1>(out + i, Wide<T>(MomentWithoutOverflow(first, length, input.width, reduction)));
    }
  };
  ForEach(context, DivideUp(results, kBlock), mend, kBlock * 2);
}

// `empty` points to an empty row's result in host memory, or is null for 0.
inline void Reduce(Context& context, Rows input, DType dtype, Reduction reduction,
                   const void* empty, void* out) {
  const auto reduce = [&](auto result_tag, auto... passes) {
    using T = typename decltype(result_tag)::Type;
    const Wide<T> fill = empty ? Load<1>(static_cast<const T*>(empty)) : 0;
    ReduceRows(context, input.splits, input.width, StoreTotal<T>{static_cast<T*>(out), fill},
               passes...);
  };
  const auto sum = [&](auto tag) {
    using T = typename decltype(tag)::Type;
    reduce(tag,
           SumOfValues<T>{{{}, reduction == Reduction::kMean}, static_cast<const T*>(input.data)});
  };
  const auto integer_mean = [&](auto zero) {
    using T = decltype(zero);
    reduce(Tag<double>(), IntegersAsDoubles<T>{{{}, true}, static_cast<const T*>(input.data)});
  };
  const auto variance = [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const Shifted<T> shifted{{{}, true}, static_cast<const T*>(input.data)};
    reduce(tag, shifted, SquaredDeviations<T>{shifted, reduction == Reduction::kDeviation});
  };
  const auto product = [&](auto tag) {
    using T = typename decltype(tag)::Type;
    reduce(tag, Values<Pass<Multiply, Wide<T>>, T>{{}, static_cast<const T*>(input.data)});
  };
  switch (reduction) {
    case Reduction::kSum:
      return VisitForSum(dtype, sum);
    case Reduction::kMean:
      VisitFloat(dtype, sum);
      break;
    case Reduction::kIntegerMean:
      return dtype == DType::kInt64 ? integer_mean(int64_t{0}) : integer_mean(int32_t{0});
    case Reduction::kMax:
    case Reduction::kMin:
      return VisitExtreme(input.data, dtype, reduction == Reduction::kMax, reduce);
    case Reduction::kProduct:
      return VisitForSum(dtype, product);
    case Reduction::kVariance:
    case Reduction::kDeviation:
      VisitFloat(dtype, variance);
  }
  VisitFloat(dtype, [&](auto tag) {
    MendOverflows(context, input, reduction, static_cast<typename decltype(tag)::Type*>(out));
  });
}

inline void FindExtreme(Context& context, Rows input, DType dtype, bool largest, int64_t* out) {
  CheckIndicesFit(context, input.splits);
  VisitExtreme(input.data, dtype, largest, [&](auto tag, auto extreme) {
    extreme.flip_back = 0;
    ReduceRows(context, input.splits, input.width, StoreIndex{out}, extreme,
               IndicesOfExtreme<typename decltype(tag)::Type>{{}, extreme});
  });
}

RX_END_TARGET

RX_EXPORT(Reduce);
RX_EXPORT(FindExtreme);

#endif  // KERNELS_CORE_RAGGED_REDUCE_H_
