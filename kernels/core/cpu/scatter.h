// The CPU's scatter. A row stays on one thread, so its additions have a fixed order.
#ifndef KERNELS_CORE_CPU_SCATTER_H_
#define KERNELS_CORE_CPU_SCATTER_H_

#include <cstdint>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kernels/core/common/numbers.h"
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

// Threads take blocks of columns. A target's sum is moved into double precision after every 256
// terms, which keeps it accurate, and leaves the many that get fewer in half the memory.
template <class T, class Factor>
void ScatterItems(Context& context, const Splits& splits, int64_t width, const T* row_items,
                  Factor factor, Indices targets, T* out, int64_t count) {
  constexpr int64_t N = kLanes<T>, kLine = 64 / sizeof(T), kAhead = 16;
  ForEach(context, count * width, [=](int64_t i) { out[i] = 0; }, sizeof(T));
  if (width == 0) return;
  const int64_t lines = DivideUp(width, kLine);
  const int64_t tasks =
      Min(Min<int64_t>(CountTasks(context, 16 * splits.items * width), context.Threads()), lines);
  ForEachShare(context, tasks, lines, [=](int64_t, int64_t begin, int64_t end) {
    if (begin == end) return;
    const Splits rows = splits;
    const int64_t first = begin * kLine, columns = Min(end * kLine, width) - first;
    std::vector<uint8_t> terms(count);
    std::unordered_map<int64_t, std::vector<double>> moved;
    for (int64_t row = 0; row < rows.rows; ++row) {
      const T* source = row_items + row * width + first;
      Prefetch(source, kAhead * width * sizeof(T));
      for (int64_t item = rows[row], last = rows[row + 1]; item < last; ++item) {
        const T scale = factor(row, item);
        const int64_t target = targets[item];
        T* sum = out + target * width + first;
        const T* later = out + targets[Min(item + kAhead, rows.items - 1)] * width + first;
        for (int64_t i = 0; i < columns; i += N) {
          const int64_t lanes = Min(N, columns - i);
          Prefetch(later + i, 0);
          Store<N>(sum + i, Load<N>(sum + i, lanes) + scale * Load<N>(source + i, lanes), lanes);
        }
        if (++terms[target] != 0) continue;
        std::vector<double>& total = moved.try_emplace(target, columns).first->second;
        for (int64_t i = 0; i < columns; ++i) total[i] += std::exchange(sum[i], 0);
      }
    }
    for (const auto& [target, total] : moved) {
      for (int64_t i = 0; i < columns; ++i) out[target * width + first + i] += total[i];
    }
  });
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_SCATTER_H_
