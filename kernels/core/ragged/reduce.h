// Sum, product, mean, variance and its root, and extremes with their indices.
#ifndef KERNELS_CORE_RAGGED_REDUCE_H_
#define KERNELS_CORE_RAGGED_REDUCE_H_

#include <cstdint>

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
  const T* values;

  template <class At>
  RX_HD Vec<Wide<T>, At::kWidth> operator()(const At& at) const {
    return at.Value(values) - at.FirstValue(values);
  }
};

template <class T>
struct SquaredDeviations : Shifted<T> {
  bool root;

  template <int N>
  RX_HD Vec<Wide<T>, N> Finish(Vec<Wide<T>, N> sum, int64_t length) const {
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
  const T* values;

  template <class At>
  RX_HD Vec<double, At::kWidth> operator()(const At& at) const {
    return Convert<double, At::kWidth>(at.Value(values));
  }
};

// Each value's index in its row if it is the row's extreme, and otherwise a larger number.
template <class T>
struct IndicesOfExtreme : Pass<Extreme<false>, SignedLike<Wide<T>>> {
  using Index = SignedLike<Wide<T>>;
  static constexpr bool kSeeksExtreme = true;
  const T* values;

  template <class At, class V>
  RX_HD Vec<Index, At::kWidth> operator()(const At& at, V extreme) const {
    const V value = at.Value(values);
    const auto indices = at.template Position<Index>();
    const auto others =
        value != value ? indices : Splat<At::kWidth>(Extreme<false>::Identity<Index>());
    return value == extreme ? indices : others;
  }
};

// Stores each row's index, or -1 for an empty row.
struct StoreIndex {
  int64_t* out;

  template <int N, class V>
  RX_HD void Write(int64_t /*row*/, int64_t length, int64_t at, V index, int64_t count) const {
    StoreFirst<N>(out + at, Convert<int64_t, N>(index) | -int64_t{length == 0}, count);
  }
};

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
  const auto extreme = [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const T* values = static_cast<const T*>(input.data);
    if (reduction == Reduction::kMax) return reduce(tag, ExtremeOfValues<true, T>{{}, values});
    reduce(tag, ExtremeOfValues<false, T>{{}, values});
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
      return VisitFloat(dtype, sum);
    case Reduction::kIntegerMean:
      return dtype == DType::kInt64 ? integer_mean(int64_t{0}) : integer_mean(int32_t{0});
    case Reduction::kMax:
    case Reduction::kMin:
      return VisitForOrder(dtype, extreme);
    case Reduction::kProduct:
      return VisitForSum(dtype, product);
    case Reduction::kVariance:
    case Reduction::kDeviation:
      return VisitFloat(dtype, variance);
  }
}

inline void FindExtreme(Context& context, Rows input, DType dtype, bool largest, int64_t* out) {
  CheckIndicesFit(context, input.splits);
  VisitForOrder(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const T* values = static_cast<const T*>(input.data);
    const auto find = [&](auto extreme) {
      ReduceRows(context, input.splits, input.width, StoreIndex{out}, extreme,
                 IndicesOfExtreme<T>{{}, values});
    };
    largest ? find(ExtremeOfValues<true, T>{{}, values})
            : find(ExtremeOfValues<false, T>{{}, values});
  });
}

RX_END_TARGET

RX_EXPORT(Reduce);
RX_EXPORT(FindExtreme);

#endif  // KERNELS_CORE_RAGGED_REDUCE_H_
