// The CPU's parallel loops, which divide work among threads.
#ifndef KERNELS_CORE_CPU_LOOPS_H_
#define KERNELS_CORE_CPU_LOOPS_H_

#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "kernels/core/common/scalars.h"
#include "kernels/core/context.h"
#include "kernels/core/splits.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// Work is counted in bytes copied, or what takes as long. Less than this is not worth waking a
// thread for.
constexpr int64_t kTaskWork = 512 << 10;
constexpr int64_t kRowWork = 64;
constexpr int64_t kMaxTasks = 256;

inline int64_t CountTasks(Context& context, int64_t work) {
  if (work < 2 * kTaskWork || context.Threads() == 1) return 1;
  return Min(Min<int64_t>(work / kTaskWork, context.Threads() * 16), kMaxTasks);
}

// Calls body(task, begin, end) on `tasks` even shares of `total`.
template <class Body>
void ForEachShare(Context& context, int64_t tasks, int64_t total, const Body& body) {
  const int64_t share = DivideUp(total, tasks);
  const auto run = [&](int64_t task) __attribute__((noinline)) {
    body(task, Min(total, share * task), Min(total, share * (task + 1)));
  };
  if (tasks == 1) return run(0);
  context.ParallelFor(tasks, std::cref(run));
}

template <class T>
const T* Upload(Context&, const std::vector<T>& table) {
  return table.data();
}

inline void AtomicMax(int64_t* largest, int64_t value) {
  int64_t seen = __atomic_load_n(largest, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(largest, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
}

// For a flag that several threads may set.
inline void SetFlag(uint8_t* flag) { __atomic_store_n(flag, 1, __ATOMIC_RELAXED); }

// The loops copy `body`, so that the compiler knows that no store changes what it has captured.
template <class Body>
void ForEach(Context& context, int64_t count, const Body& body, int64_t work = 8) {
  ForEachShare(context, CountTasks(context, count * work), count,
               [&](int64_t, int64_t begin, int64_t end) {
                 const Body local = body;
                 for (int64_t i = begin; i < end; ++i) local(i);
               });
}

// Calls visit(row) for the rows from `begin` to `end`. Where 64 rows are nearly all empty, it calls
// skip(row) for each of them instead, and then visit(row) only for the others.
template <class Visit, class Skip>
[[gnu::always_inline]] inline void VisitRows(const Splits& rows, int64_t begin, int64_t end,
                                             const Visit& visit, const Skip& skip) {
  const bool may_be_sparse = rows.data && rows.items < 8 * rows.rows;
  for (; begin < end; begin += 64) {
    uint64_t chosen = ~uint64_t{0} >> Max<int64_t>(0, 64 - (end - begin));
    if (may_be_sparse && end - begin >= 64) {
      const int64_t* splits = rows.data + begin;
      uint64_t filled = 0;
      for (uint64_t i = 0; i < 64; ++i) filled |= uint64_t{splits[i + 1] != splits[i]} << i;
      if (CountBits(filled) <= 24) {
        for (int64_t row = begin; row < begin + 64; ++row) skip(row);
        chosen = filled;
      }
    }
    for (; chosen != 0; chosen &= chosen - 1) visit(begin + __builtin_ctzll(chosen));
  }
}

struct DoNothing {
  void operator()(int64_t) const {}
};

// A point in the flat elements, and the row that it is in or at the end of.
struct Cut {
  int64_t row, element;
};

// Divides the rows into stretches of equal work, counting both elements and rows, and calls
// body(from, to) on each. Every row is among from.row to to.row - 1 of exactly one stretch.
template <class Body>
void ForEachStretch(Context& context, const Splits& rows, int64_t width, int64_t element_work,
                    const Body& body) {
  if (rows.rows == 0 || width == 0) return;
  const auto work_before = [&](int64_t row) {
    return rows[row] * width * element_work + row * kRowWork;
  };
  const int64_t total = work_before(rows.rows);
  const auto cut_at = [&](int64_t work) {
    if (work == 0) return Cut{0, 0};
    if (work == total) return Cut{rows.rows, rows.items * width};
    int64_t row = 0;
    for (int64_t after = rows.rows; after - row > 1;) {
      const int64_t middle = row + (after - row) / 2;
      (work_before(middle) <= work ? row : after) = middle;
    }
    const int64_t inside = (work - work_before(row)) / element_work;
    return Cut{row, Min(rows[row] * width + inside, rows[row + 1] * width)};
  };
  ForEachShare(context, CountTasks(context, total), total,
               [&](int64_t, int64_t begin, int64_t end) { body(cut_at(begin), cut_at(end)); });
}

// Calls body(row, begin, end) on runs of flat elements that cover the rows. A run may be empty.
template <class Body>
void ForEachRun(Context& context, const Splits& splits, int64_t width, const Body& body) {
  if (splits.items == 0) return;
  ForEachStretch(context, splits, width, 16, [&](Cut from, Cut to) {
    const Body local = body;
    const Splits rows = splits;
    const int64_t stride = width;
    const auto run = [&](int64_t row) {
      local(row, Max(rows[row] * stride, from.element), Min(rows[row + 1] * stride, to.element));
    };
    VisitRows(rows, from.row, Min(to.row + 1, rows.rows), run, DoNothing());
  });
}

// Calls body(row, item) for every item. Each row writes its number where it starts in a small
// buffer, and a running maximum gives each item its row. So no branch depends on a row's length.
template <class Body>
void ForEachItem(Context& context, const Splits& splits, const Body& body) {
  if (splits.items == 0) return;
  ForEachStretch(context, splits, 1, 16, [&](Cut from, Cut to) {
    constexpr int64_t kBlock = 512;
    const Body local = body;
    const Splits rows = splits;
    int64_t marks[kBlock], row = from.row, unmarked = from.row + 1;
    for (int64_t begin = from.element; begin < to.element; begin += kBlock) {
      const int64_t count = Min(kBlock, to.element - begin);
      if (rows[unmarked] >= begin + count) {
        for (int64_t i = 0; i < count; ++i) local(row, begin + i);
        continue;
      }
      std::memset(marks, 0, count * sizeof(int64_t));
      for (; rows[unmarked] < begin + count; ++unmarked) marks[rows[unmarked] - begin] = unmarked;
      for (int64_t i = 0; i < count; ++i) local(row = Max(row, marks[i]), begin + i);
    }
  });
}

// Calls body(row) for every row, or empty(row) in its place for an empty one. A filled row may get
// both, with body last.
template <class Body, class Empty = DoNothing>
void ForEachRow(Context& context, const Splits& rows, int64_t item_work, const Body& body,
                const Empty& empty = {}) {
  ForEachStretch(context, rows, 1, item_work, [&](Cut from, Cut to) {
    VisitRows(Splits(rows), from.row, to.row, Body(body), Empty(empty));
  });
}

// Calls body(row, column, count) for every row, on blocks of up to `block` columns.
template <class Body>
void ForEachCell(Context& context, const Splits& rows, int64_t width, int64_t block,
                 const Body& body, int64_t element_work = 4) {
  ForEachStretch(context, rows, width, element_work, [&](Cut from, Cut to) {
    const Body local = body;
    const int64_t columns = width, step = block;
    for (int64_t row = from.row; row < to.row; ++row) {
      int64_t column = 0;
      do {
        local(row, column, Min(step, columns - column));
      } while ((column += step) < columns);
    }
  });
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_LOOPS_H_
