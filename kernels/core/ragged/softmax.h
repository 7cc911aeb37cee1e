// Softmax, its logarithm, their gradients, and the logarithm of a sum of exponentials.
#ifndef KERNELS_CORE_RAGGED_SOFTMAX_H_
#define KERNELS_CORE_RAGGED_SOFTMAX_H_

#include <cstdint>

#include "kernels/core/common/passes.h"
#include "kernels/core/mechanisms.h"

RX_BEGIN_TARGET

// The total is the logarithm of the sum of the exponentials, or else its inverse.
template <class T>
struct Exponentials : Pass<Add, Wide<T>> {
  static constexpr bool kRowVectors = true;
  const T* logits;
  bool logarithm;

  template <class At, class V>
  RX_HD V operator()(const At& at, V peak) const {
    return ExpOfNegative<Wide<T>, At::kWidth>(at.Value(logits) - peak);
  }

  template <int N, class Length>
  RX_HD Vec<Wide<T>, N> Finish(Vec<Wide<T>, N> sum, Length length) const {
    // Only an empty row's sum is less than 1, and the logarithm of 0 is slow.
    const auto filled = sum - Convert<Wide<T>, N>(EmptyMask<int32_t, N>(length));
    return logarithm ? Log<N>(filled) : Wide<T>{1} / filled;
  }
};

template <class T>
struct Probabilities : ElementMap {
  Exponentials<T> terms;

  template <class At, class V>
  RX_HD V operator()(const At& at, V peak, V total) const {
    return terms.logarithm ? at.Value(terms.logits) - peak - total : terms(at, peak) * total;
  }
};

inline void Softmax(Context& context, Rows input, DType dtype, bool logarithm, void* out) {
  if (input.splits.items == 0) return;
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const Exponentials<T> terms{{}, static_cast<const T*>(input.data), logarithm};
    ReduceAndMapRows(context, input.splits, input.width, static_cast<T*>(out),
                     Probabilities<T>{{}, terms}, ExtremeOfValues<true, T>{{}, terms.logits},
                     terms);
  });
}

template <class T>
struct BelowPeak : Pass<Add, Wide<T>> {
  static constexpr bool kRowVectors = true;
  Exponentials<T> terms;
  const Wide<T>* peaks;

  template <class At>
  RX_HD Vec<Wide<T>, At::kWidth> operator()(const At& at) const {
    return terms(at, at.RowValue(peaks));
  }
};

template <class T>
struct StoreLogSum {
  static constexpr bool kRowVectors = true;
  StoreTotal<T> store;
  BelowPeak<T> pass;

  template <int N, class Length>
  RX_HD void Write(int64_t row, Length length, int64_t index, Vec<Wide<T>, N> sum,
                   int64_t count) const {
    const auto peak = Load<N>(pass.peaks + index, count);
    // Below an infinite peak the sum is NaN, and the result is that peak.
    store.template Write<N>(row, length, index,
                            sum == sum ? peak + pass.terms.template Finish<N>(sum, length) : peak,
                            count);
  }
};

// `empty` points to an empty row's result in host memory, or is null for minus infinity.
inline void LogSumExp(Context& context, Rows input, DType dtype, const void* empty, void* out) {
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const T* values = static_cast<const T*>(input.data);
    Wide<T>* peaks = context.Scratch<Wide<T>>(MultiplySizes(input.splits.rows, input.width));
    ReduceRows(context, input.splits, input.width, StoreTotal<Wide<T>>{peaks, 0},
               ExtremeOfValues<true, T>{{}, values});
    const BelowPeak<T> pass{{}, {{}, values, true}, peaks};
    const Wide<T> fill =
        empty ? Load<1>(static_cast<const T*>(empty)) : Extreme<true>::Identity<Wide<T>>();
    ReduceRows(context, input.splits, input.width,
               StoreLogSum<T>{{static_cast<T*>(out), fill}, pass}, pass);
  });
}

// Both the pass over a row of the gradient, and the map that takes its total.
template <class T>
struct SoftmaxAdjoint : Pass<Add, Wide<T>>, ElementMap {
  static constexpr bool kRowVectors = true;
  const T *results, *gradient;
  bool logarithm;

  template <class At>
  RX_HD Vec<Wide<T>, At::kWidth> operator()(const At& at) const {
    return logarithm ? at.Value(gradient) : at.Value(gradient) * at.Value(results);
  }

  template <class At, class V>
  RX_HD V operator()(const At& at, V total) const {
    const V result = at.Value(results), change = at.Value(gradient);
    return logarithm ? change - ExpOfNegative<Wide<T>, At::kWidth>(result) * total
                     : result * (change - total);
  }
};

inline void SoftmaxGradient(Context& context, Rows results, DType dtype, bool logarithm,
                            const void* gradient, void* out) {
  if (results.splits.items == 0) return;
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const SoftmaxAdjoint<T> adjoint{
        {}, {}, static_cast<const T*>(results.data), static_cast<const T*>(gradient), logarithm};
    ReduceAndMapRows(context, results.splits, results.width, static_cast<T*>(out), adjoint,
                     adjoint);
  });
}

RX_END_TARGET

RX_EXPORT(Softmax);
RX_EXPORT(LogSumExp);
RX_EXPORT(SoftmaxGradient);

#endif  // KERNELS_CORE_RAGGED_SOFTMAX_H_
