// Sum, mean, extremes and their places, and variance.
#ifndef KERNELS_CORE_ALGORITHMS_STATISTICS_H_
#define KERNELS_CORE_ALGORITHMS_STATISTICS_H_

#include "kernels/core/algorithms/reduce_rows.h"

namespace ragged_ext::RX_TARGET {

// Subtracting the mean first keeps a large mean from cancelling the variance.
template <class T>
struct SquaredDeviations {
  using Type = Wide<T>;
  const T* values;
  const Type* means;

  template <class At>
  RX_HD Vec<Type, At::kWidth> operator()(const At& at) const {
    const auto deviation = at.Value(values) - at.RowValue(means);
    return deviation * deviation;
  }
};

// Doubles hold a sum that would overflow the integers' own type.
template <class T>
struct IntegersAsDoubles {
  using Type = double;
  const T* values;

  template <class At>
  RX_HD Vec<double, At::kWidth> operator()(const At& at) const {
    return Convert<double, At::kWidth>(at.Value(values));
  }
};

// Each value's place in its row if it is the row's extreme, and otherwise a larger number.
template <class T>
struct PlacesOfExtreme {
  using Type = SignedLike<Wide<T>>;
  const T* values;
  const Wide<T>* extremes;
  const Wide<T>* chunk_extremes;  // Null unless items are single values.

  template <class At>
  RX_HD Vec<Type, At::kWidth> operator()(const At& at) const {
    const auto value = at.Value(values);
    const auto places = at.template Position<Type>();
    const auto others =
        value != value ? places : Splat<At::kWidth>(Extreme<false>::Identity<Type>());
    return value == at.RowValue(extremes) ? places : others;
  }
};

template <class T>
RX_HD bool IsIdle(const PlacesOfExtreme<T>& source, int64_t row, int64_t slot) {
  if (source.chunk_extremes == nullptr) return false;
  const Wide<T> extreme = source.chunk_extremes[slot];
  return extreme == extreme && extreme != source.extremes[row];
}

struct StorePlace {
  int64_t* out;

  template <int N, class V>
  RX_HD void Write(int64_t, int64_t length, int64_t index, V place, int64_t count) const {
    StoreFirst<N>(out + index, Convert<int64_t, N>(place) | -int64_t{length == 0}, count);
  }
};

inline void CheckPlacesFit(const Splits& rows) {
  if (rows.longest > INT32_MAX) {
    Fail("a row has ", rows.longest, " values, but the limit is ", INT32_MAX);
  }
}

inline void Reduce(Context& context, Rows input, DType dtype, Reduction reduction,
                   const void* empty, void* out) {
  const auto reduce = [&](auto tag, auto combine, auto source, bool mean) {
    using T = typename decltype(tag)::Type;
    const Wide<T> fill = empty ? Load<1>(static_cast<const T*>(empty)) : 0;
    ReduceRows<decltype(combine)>(context, input.splits, input.width, source,
                                  StoreIn<T>(out, fill, mean));
  };
  const auto values = [&](auto tag) {
    using T = typename decltype(tag)::Type;
    return Values<T>{static_cast<const T*>(input.data)};
  };
  switch (reduction) {
    case Reduction::kSum:
      return VisitForSum(dtype, [&](auto tag) { reduce(tag, Add(), values(tag), false); });
    case Reduction::kMean:
      return VisitFloat(dtype, [&](auto tag) { reduce(tag, Add(), values(tag), true); });
    case Reduction::kIntegerMean: {
      const auto mean_of = [&](auto tag) {
        using T = typename decltype(tag)::Type;
        reduce(Tag<double>(), Add(), IntegersAsDoubles<T>{values(tag).values}, true);
      };
      return dtype == DType::kInt64 ? mean_of(Tag<int64_t>()) : mean_of(Tag<int32_t>());
    }
    case Reduction::kMax:
      return VisitForOrder(dtype,
                           [&](auto tag) { reduce(tag, Extreme<true>(), values(tag), false); });
    case Reduction::kMin:
      return VisitForOrder(dtype,
                           [&](auto tag) { reduce(tag, Extreme<false>(), values(tag), false); });
    case Reduction::kVariance:
      return VisitFloat(dtype, [&](auto tag) {
        using T = typename decltype(tag)::Type;
        const Wide<T>* means = RowTotals<Add, T>(context, input, values(tag), true);
        reduce(tag, Add(), SquaredDeviations<T>{values(tag).values, means}, true);
      });
  }
}

template <class T>
void DivideByLengthsOf(Context& context, Splits rows, int64_t width, const T* values, T* out) {
  const auto divide = [=] RX_HD(int64_t row, int64_t column, int64_t count) {
    constexpr int N = kLanes<Wide<T>>;
    const int64_t at = row * width + column;
    const auto length = static_cast<Wide<T>>(Most<int64_t>(rows.Length(row), 1));
    if (width == 1) return Store<1>(out + at, Load<1>(values + at) / length);
    Store<N>(out + at, Load<N>(values + at, count) / length, count);
  };
  ForEachCell(context, Splits::Uniform(rows.rows, 1), width, kLanes<Wide<T>>, divide);
}

inline void DivideByLengths(Context& context, Rows input, DType dtype, void* out) {
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    DivideByLengthsOf(context, input.splits, input.width, static_cast<const T*>(input.data),
                      static_cast<T*>(out));
  });
}

template <class T>
void FindExtremeOf(Context& context, const Rows& input, bool largest, int64_t* out) {
  const Values<T> values{static_cast<const T*>(input.data)};
  const Wide<T>* chunks = nullptr;
  const Wide<T>* extremes =
      largest ? RowTotals<Extreme<true>, T>(context, input, values, false, &chunks)
              : RowTotals<Extreme<false>, T>(context, input, values, false, &chunks);
  const PlacesOfExtreme<T> places{values.values, extremes, input.width == 1 ? chunks : nullptr};
  ReduceRows<Extreme<false>>(context, input.splits, input.width, places, StorePlace{out});
}

inline void FindExtreme(Context& context, Rows input, DType dtype, bool largest, int64_t* out) {
  CheckPlacesFit(input.splits);
  VisitForOrder(dtype, [&](auto tag) {
    FindExtremeOf<typename decltype(tag)::Type>(context, input, largest, out);
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_STATISTICS_H_
