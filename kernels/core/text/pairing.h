// Decides which offsets belong to which string.
#ifndef KERNELS_CORE_TEXT_PAIRING_H_
#define KERNELS_CORE_TEXT_PAIRING_H_

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/core/context.h"
#include "kernels/core/shapes.h"
#include "kernels/core/splits.h"

namespace ragged_ext::text {

// A ragged or dense shape: how each dimension divides the next. The first has a single row.
struct Nesting {
  std::string_view name;
  std::vector<Splits> dimensions;

  int64_t Count() const { return dimensions.empty() ? 1 : dimensions.back().items; }
};

// The shape of `strings` must be a prefix of that of `offsets`, unless there is a single string.
// Returns the splits of the flat offsets, with a row for each string; they may live in `storage`.
Splits Pair(const Nesting& strings, const Nesting& offsets, std::vector<int64_t>& storage);

void CheckSameShape(const Nesting& a, const Nesting& b);

// Checks what sizes alone can tell of whether `a` is a prefix of `b`, for shape functions too.
void CheckPrefix(std::string_view a_name, const Dims& a, std::string_view b_name, const Dims& b);

// Calls visit(state, row, begin, end) in parallel, for ranges of items that cover every row. Tasks
// share out items plus rows, so a long row comes in parts. Each task has a State of its own.
// `row_cost` is the work of visiting all rows once, counted in items.
template <class State, class Visit>
void ForEachRowPart(Context& context, const Splits& rows, const Visit& visit,
                    int64_t row_cost = 0) {
  constexpr int64_t kTaskSize = 4096;
  const int64_t work = rows.items + rows.rows, threads = context.Threads();
  const int64_t most_tasks = threads > 1 && rows.rows > 32 * threads ? 4 * threads : threads;
  const int64_t tasks = std::clamp<int64_t>((work + row_cost) / kTaskSize, 1, most_tasks);
  context.ParallelFor(tasks, [&](int64_t task) {
    const int64_t first = work * task / tasks, last = work * (task + 1) / tasks;
    if (first == last) return;
    // Each row takes one step, and one more for each of its items.
    int64_t row = 0;
    for (int64_t range = rows.rows; range > 1; range -= range / 2) {
      if (const int64_t later = row + range / 2; rows[later] + later <= first) row = later;
    }
    State state;
    for (; row < rows.rows && rows[row] + row < last; ++row) {
      visit(state, row, std::max(rows[row], first - row - 1),
            std::min(rows[row + 1], last - row - 1));
    }
  });
}

// As ForEachRowPart, where a row cannot be divided: calls visit(row) once for each.
template <class Visit>
void ForEachRow(Context& context, const Splits& rows, const Visit& visit) {
  ForEachRowPart<std::monostate>(context, rows, [&](auto, int64_t row, int64_t begin, int64_t end) {
    const bool has_first_item = begin == rows[row] && begin < end;
    if (has_first_item || rows.Length(row) == 0) visit(row);
  });
}

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_PAIRING_H_
