// The shape rule for what a mapped function returns, and the elementwise functions that are faster
// than TensorFlow's with a broadcast operand.
#ifndef KERNELS_CORE_RAGGED_MAP_H_
#define KERNELS_CORE_RAGGED_MAP_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/core/item_loops.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline Dims ElementwiseDims(const Dims& result, const Dims& operand) {
  if (!std::equal(result.begin(), result.end(), operand.begin(), operand.end(),
                  [](int64_t a, int64_t b) { return !Conflict(a, b); })) {
    RefuseShape("fn must give one value for each element, but gave shape ", Describe(result),
                " for flat values of shape ", Describe(operand));
  }
  return MergeDims(result, "", operand, "");
}

inline Dims ItemwiseDims(Dims result, const Dims& operand) {
  if (result.empty() || operand.empty() || Conflict(result[0], operand[0])) {
    RefuseShape("fn must give one result for each item, but gave shape ", Describe(result),
                " for items of shape ", Describe(operand));
  }
  result[0] = std::max(result[0], operand[0]);
  return result;
}

inline void CheckRowValues(const Dims& values, int64_t rows, const Dims& row_values) {
  if (values.empty()) RefuseShape("the flat values must not be a scalar");
  Dims column(std::max<size_t>(row_values.size(), 1), 1);
  column[0] = rows;
  MergeDims(row_values, "the operand with a value for each row", column, "one that fits the rows");
}

// A scalar, or else of the condition's shape.
inline Dims SelectDims(const Dims& condition, const Dims& operand, std::string_view name) {
  return operand.empty() ? condition : MergeDims(condition, "condition", operand, name);
}

// Those from kLess on give bools.
// clang-format off
enum class Binary {
  kAdd, kSubtract, kMultiply, kDivide, kMinimum, kMaximum,
  kLess, kLessEqual, kGreater, kGreaterEqual, kEqual, kNotEqual,
};
// clang-format on

struct Selection {
  const uint8_t* condition;
  const void *x, *y;
  bool x_is_scalar, y_is_scalar;
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

template <class T, class Out, class Function>
RX_HD void ApplyToEach(const T* __restrict a, const T* __restrict b, int64_t count,
                       Out* __restrict out, Function function) {
  for (int64_t i = 0; i < count; ++i) out[i] = function(a[i], b[i]);
}

template <class T>
struct ApplyBinary {
  const T* values;
  Binary function;
  bool row_first;
  void* out;

  RX_HD void operator()(int64_t first, int64_t count, const T* row_values) const {
    // Integers wrap around as TensorFlow's do.
    using U = std::conditional_t<std::is_integral_v<T>, std::make_unsigned_t<SignedLike<T>>, T>;
    const T *a = row_first ? row_values : values + first,
            *b = row_first ? values + first : row_values;
    const auto number = [&](auto f) { ApplyToEach(a, b, count, static_cast<T*>(out) + first, f); };
    const auto test = [&](const T* x, const T* y, auto f) {
      ApplyToEach(x, y, count, static_cast<uint8_t*>(out) + first, f);
    };
    const auto less = [](T x, T y) { return x < y; };
    const auto less_equal = [](T x, T y) { return x <= y; };
    switch (function) {
      case Binary::kAdd:
        return number([](U x, U y) { return x + y; });
      case Binary::kSubtract:
        return number([](U x, U y) { return x - y; });
      case Binary::kMultiply:
        return number([](U x, U y) { return x * y; });
      case Binary::kDivide:
        if constexpr (std::is_floating_point_v<T>) number([](T x, T y) { return x / y; });
        return;
      case Binary::kMinimum:
        return number(Extreme<false>());
      case Binary::kMaximum:
        return number(Extreme<true>());
      case Binary::kLess:
        return test(a, b, less);
      case Binary::kLessEqual:
        return test(a, b, less_equal);
      case Binary::kGreater:
        return test(b, a, less);
      case Binary::kGreaterEqual:
        return test(b, a, less_equal);
      case Binary::kEqual:
        return test(a, b, [](T x, T y) { return x == y; });
      case Binary::kNotEqual:
        return test(a, b, [](T x, T y) { return x != y; });
    }
  }
};

// Applies `function` to each of the rows' values and its row's value, or the other way round.
inline void MapByRow(Context& context, Splits rows, DType dtype, const void* values,
                     const void* row_values, Binary function, bool row_first, void* out) {
  const auto run = [&](auto zero) {
    using T = decltype(zero);
    if (std::is_integral_v<T> && function == Binary::kDivide) Fail("only floats are divided");
    ForEachSpread(context, rows, static_cast<const T*>(row_values),
                  ApplyBinary<T>{static_cast<const T*>(values), function, row_first, out});
  };
  if (dtype == DType::kFloat) return run(float{});
  if (dtype == DType::kDouble) return run(double{});
  if (dtype == DType::kInt32) return run(int32_t{});
  run(int64_t{});
}

template <class T>
struct SelectRun {
  Selection job;
  T* out;

  // Both operands are read, so that the compiler makes a blend of the choice and not a branch.
  RX_HD void operator()(int64_t /*row*/, int64_t begin, int64_t end) const {
    const uint8_t* __restrict condition = job.condition;
    T* __restrict result = out;
    const auto select = [&](auto x, auto y) {
      for (int64_t i = begin; i < end; ++i) {
        const T chosen = T{} - T{condition[i] != 0};
        result[i] = (x(i) & chosen) | (y(i) & ~chosen);
      }
    };
    const auto each = [](const void* data) {
      return [data](int64_t i) { return static_cast<const T*>(data)[i]; };
    };
    const auto one = [](const void* data) {
      return [value = *static_cast<const T*>(data)](int64_t) { return value; };
    };
    if (job.x_is_scalar && job.y_is_scalar) return select(one(job.x), one(job.y));
    if (job.x_is_scalar) return select(one(job.x), each(job.y));
    if (job.y_is_scalar) return select(each(job.x), one(job.y));
    select(each(job.x), each(job.y));
  }
};

inline void Select(Context& context, const Selection& job, int64_t count, int bytes, void* out) {
  const auto run = [&](auto zero) {
    using T = decltype(zero);
    ForEachRun(context, Splits::Uniform(1, count), 1, SelectRun<T>{job, static_cast<T*>(out)});
  };
  if (bytes == 1) return run(uint8_t{});
  if (bytes == 2) return run(uint16_t{});
  if (bytes == 4) return run(uint32_t{});
  run(uint64_t{});
}

RX_END_TARGET

RX_EXPORT(MapByRow);
RX_EXPORT(Select);

#endif  // KERNELS_CORE_RAGGED_MAP_H_
