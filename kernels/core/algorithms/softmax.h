// Softmax and its logarithm: each row's largest value, the sum of exponentials, then the result.
#ifndef KERNELS_CORE_ALGORITHMS_SOFTMAX_H_
#define KERNELS_CORE_ALGORITHMS_SOFTMAX_H_

#include "kernels/core/algorithms/reduce_rows.h"

namespace ragged_ext::RX_TARGET {

template <class T>
struct Exponentials {
  using Type = Wide<T>;
  const T* values;
  const Type* peaks;

  template <class At>
  RX_HD Vec<Type, At::kWidth> operator()(const At& at) const {
    return ExpOfNegative<Type, At::kWidth>(at.Value(values) - at.RowValue(peaks));
  }
};

template <class T>
struct Normalize {
  static constexpr int N = kLanes<Wide<T>>;
  Exponentials<T> logits;
  const Wide<T>* sums;  // Their logarithms if `logarithm`, else their inverses.
  int64_t items, width;
  bool logarithm;
  T* out;

  template <class At>
  RX_HD void Write(const At& at, int64_t index, int64_t count) const {
    const auto sum = at.RowValue(sums);
    const auto shifted = at.Value(logits.values) - at.RowValue(logits.peaks);
    Store<At::kWidth>(out + index, logarithm ? shifted - sum : logits(at) * sum, count);
  }

  RX_HD void operator()(int64_t row, int64_t begin, int64_t end) const {
    if (width == 1) {
      // One vector is written even for an empty row, which saves a branch on short rows.
      do {
        const int64_t count = Least<int64_t>(N, end - begin);
        Prefetch(out + begin, 1024);
        Write(Place<N, true>{row, 0, begin, 1, 0, begin + N <= items ? N : count}, begin, count);
      } while ((begin += N) < end);
      return;
    }
    for (Place<N, false> at{row, 0, begin / width, width, begin % width, 0}; begin < end;) {
      at.count = Least<int64_t>(N, Least(width - at.column, end - begin));
      Write(at, begin, at.count);
      begin += at.count;
      if ((at.column += at.count) == width) at.column = 0, ++at.item;
    }
  }
};

template <class T>
void SoftmaxOf(Context& context, const Rows& input, bool logarithm, T* out) {
  if (input.splits.items == 0) return;
  const T* values = static_cast<const T*>(input.data);
  const Exponentials<T> logits{values,
                               RowTotals<Extreme<true>, T>(context, input, Values<T>{values})};
  Wide<T>* sums = RowTotals<Add, T>(context, input, logits);
  const int64_t count = input.splits.rows * input.width;
  if (logarithm) {
    // A sum is at least 1 or NaN, but for an empty row's 0, whose logarithm is slow.
    ForEach(
        context, count, [=] RX_HD(int64_t i) { sums[i] = std::log(Most<Wide<T>>(sums[i], 1)); },
        64);
  } else {
    ForEach(context, count, [=] RX_HD(int64_t i) { sums[i] = 1 / sums[i]; });
  }
  ForEachRun(context, input.splits, input.width,
             Normalize<T>{logits, sums, input.splits.items, input.width, logarithm, out});
}

inline void Softmax(Context& context, Rows input, DType dtype, bool logarithm, void* out) {
  VisitFloat(dtype, [&](auto tag) {
    SoftmaxOf(context, input, logarithm, static_cast<typename decltype(tag)::Type*>(out));
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_SOFTMAX_H_
