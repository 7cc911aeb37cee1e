// Looking up values in their own row of another tensor.
#ifndef KERNELS_CORE_RAGGED_SEARCH_H_
#define KERNELS_CORE_RAGGED_SEARCH_H_

#include <cstdint>

#include "kernels/core/common/keys.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/ragged/unique.h"

RX_BEGIN_TARGET

// Each row of `joined` holds the values to look among, and after them its row of `elements`.
inline void IsIn(Context& context, Rows joined, DType dtype, Splits elements, uint8_t* out) {
  const Splits rows = joined.splits;
  const auto is_short = [=] RX_HD(int64_t row) { return rows.Length(row) < elements.Length(row); };
  RefuseAny(context, rows.rows, is_short,
            [](int64_t row) { Fail("row ", row, " lacks its elements"); });
  int32_t* steps = context.Scratch<int32_t>(rows.items);
  core::FindFirsts(context, joined, dtype, steps);
  ForEachItem(context, elements, [=] RX_HD(int64_t row, int64_t i) {
    const int32_t step = steps[rows[row + 1] - elements[row + 1] + i];
    out[i] = int64_t{step} + i < elements[row];
  });
}

template <class Keys>
void SearchWith(Context& context, Splits rows, Keys sorted, Splits queries, Keys values, bool right,
                int32_t* out) {
  ForEachRun(context, queries, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    // Several searches take their steps in turn, so that none waits for its last read.
    constexpr int kTogether = RX_GPU ? 1 : 4;
    for (; begin < end; begin += kTogether) {
      decltype(values.Exact(0)) sought[kTogether];
      int64_t first[kTogether], count = rows.Length(row);
      for (int k = 0; k < kTogether; ++k)
        sought[k] = values.Exact(Min(begin + k, end - 1)), first[k] = rows[row];
      const auto goes_after = [&](int k, int64_t at) -> int64_t {
        const auto value = sorted.Exact(at);
        return (value < sought[k]) | (right & (value == sought[k]));
      };
      // The number of steps depends on the length alone, so no branch depends on a value.
      for (; count > 1; count -= count / 2) {
        for (int k = 0; k < kTogether; ++k)
          first[k] += -goes_after(k, first[k] + count / 2 - 1) & count / 2;
      }
      for (int k = 0; k < kTogether; ++k) {
        out[Min(begin + k, end - 1)] =
            first[k] - rows[row] + (count > 0 ? goes_after(k, first[k]) : 0);
      }
    }
  });
}

inline void SearchSorted(Context& context, Rows sorted, Rows values, DType dtype, bool right,
                         int32_t* out) {
  CheckIndicesFit(context, sorted.splits);
  VisitKeys(sorted.data, dtype, [&](auto keys) {
    auto queries = keys;
    queries.values = static_cast<decltype(keys.values)>(values.data);
    SearchWith(context, sorted.splits, keys, values.splits, queries, right, out);
  });
}

RX_END_TARGET

RX_EXPORT(IsIn);
RX_EXPORT(SearchSorted);

#endif  // KERNELS_CORE_RAGGED_SEARCH_H_
