// The CPU's parallel loops, which divide work among threads.
#ifndef KERNELS_CORE_CPU_LOOPS_H_
#define KERNELS_CORE_CPU_LOOPS_H_

#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "kernels/core/common/block.h"
#include "kernels/core/common/lanes.h"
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

// A loop's body, by reference. The code that deals out the work is then compiled once, and not for
// each body.
template <class... Arguments>
class BodyRef {
 public:
  template <class Body>
  BodyRef(const Body& body) : body_(&body), call_(&Call<Body>) {}

  void operator()(Arguments... arguments) const { call_(body_, arguments...); }

 private:
  template <class Body>
  [[gnu::noinline]] static void Call(const void* body, Arguments... arguments) {
    (*static_cast<const Body*>(body))(arguments...);
  }

  const void* body_;
  void (*call_)(const void*, Arguments...);
};

// Calls body(task, begin, end) on `tasks` even shares of `total`.
[[gnu::noinline]] inline void ForEachShare(Context& context, int64_t tasks, int64_t total,
                                           BodyRef<int64_t, int64_t, int64_t> body) {
  if (tasks == 1) return body(0, 0, total);
  const int64_t share = DivideUp(total, tasks);
  const auto run = [&](int64_t task) {
    body(task, Min(total, share * task), Min(total, share * (task + 1)));
  };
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

// A bit for each of 64 rows, set unless the row is empty.
[[gnu::noinline]] inline uint64_t FilledRows(const int64_t* splits) {
  constexpr int N = kLanes<int64_t>;
  uint64_t filled = 0;
  for (int i = 0; i < 64; i += N) {
    const auto differ = LoadFirst<N>(splits + i + 1, N) != LoadFirst<N>(splits + i, N);
    filled |= uint64_t{LaneBits<N>(differ)} << i;
  }
  return filled;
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
      const uint64_t filled = FilledRows(rows.data + begin);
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
[[gnu::noinline]] inline void ForEachStretch(Context& context, const Splits& rows, int64_t width,
                                             int64_t element_work, BodyRef<Cut, Cut> body) {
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
void ForEachRun(Context& context, const Splits& splits, int64_t width, const Body& body,
                int64_t work = 16) {
  if (splits.items == 0) return;
  ForEachStretch(context, splits, width, work, [&](Cut from, Cut to) {
    const Body local = body;
    const Splits rows = splits;
    const int64_t stride = width;
    const auto run = [&](int64_t row) {
      local(row, Max(rows[row] * stride, from.element), Min(rows[row + 1] * stride, to.element));
    };
    VisitRows(rows, from.row, Min(to.row + 1, rows.rows), run, DoNothing());
  });
}

// A length that few rows exceed. Huge rows would raise the mean, so a sample corrects it.
[[gnu::noinline]] inline int64_t UsualLength(const Splits& rows) {
  constexpr int64_t kSample = 64;
  const int64_t by_mean = Min(rows.longest, (2 * rows.items + rows.rows / 2) / rows.rows);
  if (rows.rows < 16 * kSample || rows.longest <= 2 * by_mean) return by_mean;
  int64_t longest = 0, second = 0;
  for (int64_t i = 0; i < kSample; ++i) {
    const int64_t length = rows.Length(rows.rows / kSample * i);
    second = Max(second, Min(longest, length));
    longest = Max(longest, length);
  }
  return Min(by_mean, Max<int64_t>(second, 1));
}

// Calls body(block) on blocks that cover the items, with of_row(row, k) as each item's number k.
template <class T, int kNumbers = 1, class OfRow, class Body>
void ForEachItemBlock(Context& context, const Splits& splits, const OfRow& of_row, const Body& body,
                      int64_t work = 16) {
  using Block = ItemBlock<T, kNumbers>;
  constexpr int N = kLanes<T>, kFew = N < 4 ? N : 4;
  if (splits.items == 0) return;
  const int64_t usual = Min<int64_t>(UsualLength(splits), 48);
  const auto run_body = [&body](Block& block) {
    const Body local = body;
    local(block);
  };
  const BodyRef<Block&> flush = run_body;
  ForEachStretch(context, splits, 1, work, [&](Cut from, Cut to) {
    const OfRow local = of_row;
    const Splits rows = splits;
    const int64_t least = usual;
    int64_t first = from.element, at = 0;
    Block block;
    const auto fill = [&](int64_t row) {
      Vec<T, N> numbers[kNumbers];
      for (int k = 0; k < kNumbers; ++k) numbers[k] = T(local(row, k)) - Vec<T, N>{};
      const auto fill_to = [&](int64_t end) {
        do {
          for (int k = 0; k < kNumbers; ++k) StoreFirst<N>(block.of_row[k] + at, numbers[k], N);
        } while ((at += N) < end);
      };
      int64_t stop = Min(rows[row + 1], to.element) - first;
      for (; __builtin_expect(stop > kBlockItems, false); stop -= kBlockItems, at = 0) {
        fill_to(kBlockItems);
        block.first = first, block.count = kBlockItems, first += kBlockItems;
        flush(block);
      }
      if (Max(stop - at, least) <= kFew) {
        for (int k = 0; k < kNumbers; ++k)
          StoreFirst<kFew>(block.of_row[k] + at, LanesFrom<0, kFew>(numbers[k], numbers[k]), kFew);
      } else {
        // As many are written for most rows, so that the loop's end is predictable.
        fill_to(Max(stop, at + least));
      }
      at = stop;
    };
    VisitRows(rows, from.row, Min(to.row + 1, rows.rows), fill, DoNothing());
    block.first = first, block.count = at;
    if (at > 0) flush(block);
  });
}

// Calls body(row, item) for every item.
template <class Body>
void ForEachItem(Context& context, const Splits& rows, const Body& body) {
  ForEachItemBlock<int64_t>(
      context, rows, [](int64_t row, int) { return row; },
      [body](const ItemBlock<int64_t>& block) {
        const int64_t first = block.first;
        for (int i = 0, count = block.count; i < count; ++i) body(block.of_row[0][i], first + i);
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
