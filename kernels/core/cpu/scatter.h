// The CPU's scatter. A row stays on one thread, so its additions have a fixed order.
#ifndef KERNELS_CORE_CPU_SCATTER_H_
#define KERNELS_CORE_CPU_SCATTER_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/cpu/loops.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

template <class T, class Sum, class TargetOf>
void AddByRow(Context& context, const Splits& rows, int64_t width, const T* terms,
              TargetOf target_of, Sum* sums, int64_t count) {
  ForEach(context, count, [=](int64_t i) { sums[i] = 0; });
  ForEachRow(context, rows, 16 * width, [=](int64_t row) {
    int64_t item = rows[row], column = 0;
    for (int64_t i = item * width, end = rows[row + 1] * width; i < end; ++i) {
      if (const int64_t target = target_of(row, item, column); target >= 0)
        sums[target] += terms[i];
      if (++column == width) column = 0, ++item;
    }
  });
}

template <class T, class TargetOf>
void ScatterAdd(Context& context, const Splits& rows, int64_t width, const T* terms,
                TargetOf target_of, bool distinct, T* out, int64_t count) {
  // So many terms can be added one by one in float32 with no more error than a reduction has.
  constexpr int64_t kFewTerms = 256;
  if (distinct || rows.longest <= kFewTerms || std::is_same_v<T, double>) {
    return AddByRow(context, rows, width, terms, target_of, out, count);
  }
  double* sums = context.Scratch<double>(count);
  AddByRow(context, rows, width, terms, target_of, sums, count);
  ForEach(context, count, [=](int64_t i) { out[i] = static_cast<T>(sums[i]); });
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_SCATTER_H_
