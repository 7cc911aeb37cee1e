// Passes, by which an op tells the segmented reduction what to compute.
//
// A pass gives a term for each element, and its terms are combined along each row. A reduction has
// one pass or two, and the second is also given the first one's total for the row.
#ifndef KERNELS_CORE_COMMON_PASSES_H_
#define KERNELS_CORE_COMMON_PASSES_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/common/numbers.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// The `count` elements whose terms a pass is asked for. With kAlong, items are single values and
// these are consecutive items. Otherwise they are consecutive columns of one item.
template <int N, bool kAlong>
struct Cursor {
  static constexpr int kWidth = N;
  int64_t row, row_start, item, width, column, count;

  // The flat index of the first of the elements.
  RX_HD int64_t Index() const { return kAlong ? item : item * width + column; }

  template <class T>
  RX_HD Vec<Wide<T>, N> Value(const T* values) const {
    Prefetch(values + Index(), 1024);
    return Load<N>(values + Index(), count);
  }

  // The same columns of the row's first item.
  template <class T>
  RX_HD Vec<Wide<T>, N> FirstValue(const T* values) const {
    if constexpr (kAlong) return Splat<N>(count > 0 ? Load<1>(values + row_start) : Wide<T>{});
    return Load<N>(values + row_start * width + column, count);
  }

  // From an array with one item for each row.
  template <class T>
  RX_HD Vec<T, N> RowValue(const T* values) const {
    return kAlong ? Splat<N>(values[row]) : Load<N>(values + row * width + column, count);
  }

  // Each element's index in its row.
  template <class Integer>
  RX_HD Vec<Integer, N> Position() const {
    using Bits = std::make_unsigned_t<Integer>;
    const Vec<Bits, N> first = Splat<N>(static_cast<Bits>(item - row_start));
    return Convert<Integer, N>(kAlong ? first + Iota<Bits, N>() : first);
  }
};

// The base of a map that asks its cursor only for Value and Index, and so may be given the elements
// of several rows at once, with a total for each.
struct ElementMap {};

// A pass or a store that sets kRowVectors may be given a row in each lane. Its lengths are then a
// vector, and its cursor has neither Index nor fields.
template <class T, int N, class Length>
RX_HD Vec<T, N> LengthsAs(Length length) {
  if constexpr (std::is_integral_v<Length>) {
    return Splat<N>(static_cast<T>(length));
  } else {
    return Convert<T, N>(length);
  }
}

// All ones for an empty row, and otherwise 0. Which it is, is too random for a branch.
template <class Bits, int N, class Length>
RX_HD Vec<Bits, N> EmptyMask(Length length) {
  if constexpr (std::is_integral_v<Length>) {
    return Splat<N>(-Bits{length == 0});
  } else {
    return Convert<Bits, N>(length == 0);
  }
}

// The base of every pass, which adds operator()(cursor) or, as a second pass, (cursor, total).
template <class Combiner, class Term>
struct Pass {
  using Combine = Combiner;
  using Type = Term;
  // Whether the terms of consecutive items can be computed as one vector.
  static constexpr bool kVectorsAlong = true;
  // Whether only the parts of a row that hold the first pass's extreme can affect this one.
  static constexpr bool kSeeksExtreme = false;

  // Turns a row's combined terms into its total.
  template <int N, class Length>
  RX_HD Vec<Type, N> Finish(Vec<Type, N> combined, Length) const {
    return combined;
  }
};

// The base of a pass whose total is a sum or a mean.
template <class Term>
struct SumPass : Pass<Add, Term> {
  bool mean;

  template <int N, class Length>
  RX_HD Vec<Term, N> Finish(Vec<Term, N> sum, Length length) const {
    if constexpr (std::is_floating_point_v<Term>) {
      if (mean) sum /= LengthsAs<Term, N>(length > 1 ? length : Length{} + 1);
    }
    return sum;
  }
};

// A pass whose terms are the values themselves.
template <class Base, class T>
struct Values : Base {
  static constexpr bool kRowVectors = true;
  const T* values;

  template <class At>
  RX_HD Vec<Wide<T>, At::kWidth> operator()(const At& at) const {
    return at.Value(values);
  }
};

template <class T>
using SumOfValues = Values<SumPass<Wide<T>>, T>;

template <bool kLargest, class T>
using ExtremeOfValues = Values<Pass<Extreme<kLargest>, Wide<T>>, T>;

// Stores each row's total as type T, or `empty` for an empty row.
template <class T>
struct StoreTotal {
  static constexpr bool kRowVectors = true;
  T* out;
  Wide<T> empty;

  template <int N, class Length>
  RX_HD void Write(int64_t /*row*/, Length length, int64_t index, Vec<Wide<T>, N> total,
                   int64_t count) const {
    using Bits = Vec<SignedLike<Wide<T>>, N>;
    const Bits is_empty = EmptyMask<SignedLike<Wide<T>>, N>(length);
    const Bits chosen =
        (BitCast<Bits>(total) & ~is_empty) | (BitCast<Bits>(Splat<N>(empty)) & is_empty);
    Store<N>(out + index, BitCast<Vec<Wide<T>, N>>(chosen), count);
  }
};

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_PASSES_H_
