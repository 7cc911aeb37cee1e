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
  const auto offsets = [=] RX_HD(int64_t row, int k) {
    return k == 0 ? rows[row + 1] - elements[row + 1] : elements[row];
  };
  const auto steps_back = [=] RX_HD(const ItemBlock<int64_t, 2>& block) {
    const int64_t first = block.first;
    for (int i = 0, count = block.count; i < count; ++i)
      out[first + i] = steps[block.of_row[0][i] + first + i] + first + i < block.of_row[1][i];
  };
  ForEachItemBlock<int64_t, 2>(context, elements, offsets, steps_back);
}

template <class Keys>
void SearchWith(Context& context, Splits rows, Keys sorted, Splits queries, Keys values, bool right,
                int32_t* out) {
  if (rows.items == 0) return ForEach(context, queries.items, [=] RX_HD(int64_t i) { out[i] = 0; });
  const auto bounds = [=] RX_HD(int64_t row, int k) {
    return k == 0 ? Min(rows[row], rows.items - 1) : rows.Length(row);
  };
  // A block's searches take each step together, so none waits for its last read.
  const auto search = [=] RX_HD(const ItemBlock<int64_t, 2>& block) {
    const int count = block.count;
    const int64_t* starts = block.of_row[0];
    decltype(values.Exact(0)) sought[kBlockItems];
    int32_t found[kBlockItems], left[kBlockItems], most = 0;
    for (int i = 0; i < count; ++i) {
      sought[i] = values.Exact(block.first + i), found[i] = 0;
      most = Max(most, left[i] = block.of_row[1][i]);
    }
    const auto goes_after = [&](int i, int32_t at) -> int32_t {
      const auto value = sorted.Exact(starts[i] + at);
      return (value < sought[i]) | (right & (value == sought[i]));
    };
    for (; most > 1; most -= most / 2) {
      for (int i = 0; i < count; ++i) {
        const int32_t half = left[i] >> 1;
        found[i] += -goes_after(i, found[i] + half) & half, left[i] -= half;
      }
    }
    for (int i = 0; i < count; ++i)
      out[block.first + i] = found[i] + (left[i] & goes_after(i, found[i]));
  };
  ForEachItemBlock<int64_t, 2>(context, queries, bounds, search, 64);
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
