// The CPU's parallel loops. kernels/cuda/loops.h has the same functions for a GPU.
#ifndef KERNELS_CORE_CPU_LOOPS_H_
#define KERNELS_CORE_CPU_LOOPS_H_

#include "kernels/core/algorithms/window.h"
#include "kernels/core/cpu/writer.h"

namespace ragged_ext::RX_TARGET {

// Work is counted in bytes copied, or what takes as long. Less than this is not worth waking a
// thread for.
constexpr int64_t kTaskWork = 512 << 10;
constexpr int64_t kRowWork = 64;
constexpr int64_t kMaxTasks = 256;
constexpr int64_t kStreamedBytes = 24 << 20;

// A reduction takes rows in chunks of 2^bits items, with vectors along or across the items.
constexpr int kAlongChunkBits = 10;
constexpr int kAcrossChunkBits = 7;

inline int64_t CountTasks(Context& context, int64_t work) {
  if (work < 2 * kTaskWork || context.Threads() == 1) return 1;
  return Least(Least<int64_t>(work / kTaskWork, context.Threads() * 16), kMaxTasks);
}

// Calls body(task, begin, end) on `tasks` even shares of `total`.
template <class Body>
void ForEachShare(Context& context, int64_t tasks, int64_t total, const Body& body) {
  const int64_t share = DivideUp(total, tasks);
  const auto run = [&](int64_t task) __attribute__((noinline)) {
    body(task, Least(total, share * task), Least(total, share * (task + 1)));
  };
  if (tasks == 1) return run(0);
  context.ParallelFor(tasks, std::cref(run));
}

template <class T>
const T* Upload(Context&, const std::vector<T>& table) {
  return table.data();
}

inline void AddAtomically(float* total, float value) { *total += value; }
inline void AddAtomically(double* total, double value) { *total += value; }

inline void RaiseAtomically(int64_t* largest, int64_t value) {
  int64_t seen = __atomic_load_n(largest, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(largest, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
}

// The loops copy `body`, so that the compiler knows that no store changes what it has captured.
template <class Body>
void ForEach(Context& context, int64_t count, const Body& body, int64_t work = 8) {
  ForEachShare(context, CountTasks(context, count * work), count,
               [&](int64_t, int64_t begin, int64_t end) {
                 const Body local = body;
                 for (int64_t i = begin; i < end; ++i) local(i);
               });
}

template <class Value>
int64_t Largest(Context& context, int64_t count, const Value& value) {
  int64_t largest = INT64_MIN;
  ForEachShare(context, CountTasks(context, count * 4), count,
               [&](int64_t, int64_t begin, int64_t end) {
                 const Value local = value;
                 int64_t found = INT64_MIN;
                 for (int64_t i = begin; i < end; ++i) found = Most<int64_t>(found, local(i));
                 RaiseAtomically(&largest, found);
               });
  return largest;
}

// Writes the splits of `rows` rows. length(row) may read splits[row + 1].
template <class Length>
void Accumulate(Context& context, int64_t rows, const Length& length, int64_t* splits) {
  const int64_t tasks = CountTasks(context, rows * 8);
  int64_t starts[kMaxTasks + 1];
  splits[0] = starts[0] = 0;
  ForEachShare(context, tasks, rows, [&](int64_t task, int64_t begin, int64_t end) {
    const Length local = length;
    int64_t* ends = splits + 1;
    int64_t total = 0;
    // Two loops over a block in cache, so that the first can use vectors.
    for (int64_t block = begin; block < end; block += 512) {
      const int64_t block_end = Least(end, block + 512);
      for (int64_t row = block; row < block_end; ++row) ends[row] = local(row);
      for (int64_t row = block; row < block_end; ++row) ends[row] = total += ends[row];
    }
    starts[task + 1] = total;
  });
  if (tasks == 1) return;
  for (int64_t task = 0; task < tasks; ++task) starts[task + 1] += starts[task];
  ForEachShare(context, tasks, rows, [&](int64_t task, int64_t begin, int64_t end) {
    const int64_t start = starts[task];
    int64_t* ends = splits + 1;
    for (int64_t row = begin; row < end; ++row) ends[row] += start;
  });
}

// Calls visit(row) for the rows from `begin` to `end`. Where 64 rows are nearly all empty, it calls
// skip(row) for each of them instead, and then visit(row) only for the others.
template <class Visit, class Skip>
[[gnu::always_inline]] inline void VisitRows(const Splits& rows, int64_t begin, int64_t end,
                                             const Visit& visit, const Skip& skip) {
  const bool may_be_sparse = rows.data && rows.items < 8 * rows.rows;
  for (; begin < end; begin += 64) {
    uint64_t chosen = ~uint64_t{0} >> Most<int64_t>(0, 64 - (end - begin));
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

// Calls body(from, to) on stretches of equal elements plus rows. Each row but the last is in
// from.row to to.row - 1 of exactly one stretch; the final to.row is the number of rows.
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
    return Cut{row, Least(rows[row] * width + inside, rows[row + 1] * width)};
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
      local(row, Most(rows[row] * stride, from.element), Least(rows[row + 1] * stride, to.element));
    };
    VisitRows(rows, from.row, Least(to.row + 1, rows.rows), run, DoNothing());
  });
}

// Calls body(row, item) for every item. Rows leave marks in a small buffer, from which the items
// pick up theirs, so that no branch depends on the length of a row.
template <class Body>
void ForEachItem(Context& context, const Splits& splits, const Body& body) {
  if (splits.items == 0) return;
  ForEachStretch(context, splits, 1, 16, [&](Cut from, Cut to) {
    constexpr int64_t kBlock = 512;
    const Body local = body;
    const Splits rows = splits;
    int64_t marks[kBlock], row = from.row, unmarked = from.row + 1;
    for (int64_t begin = from.element; begin < to.element; begin += kBlock) {
      const int64_t count = Least(kBlock, to.element - begin);
      if (rows[unmarked] >= begin + count) {
        for (int64_t i = 0; i < count; ++i) local(row, begin + i);
        continue;
      }
      std::memset(marks, 0, count * sizeof(int64_t));
      for (; rows[unmarked] < begin + count; ++unmarked) marks[rows[unmarked] - begin] = unmarked;
      for (int64_t i = 0; i < count; ++i) local(row = Most(row, marks[i]), begin + i);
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
        local(row, column, Least(step, columns - column));
      } while ((column += step) < columns);
    }
  });
}

// ForEachRun for a body that adds into its row. A row stays on one thread, so the order of
// additions is fixed and AddAtomically need not be atomic.
template <class Body>
void ForEachRunAdding(Context& context, const Splits& rows, int64_t width, const Body& body) {
  ForEachCell(
      context, rows, width, width,
      [=](int64_t row, int64_t, int64_t) { body(row, rows[row] * width, rows[row + 1] * width); },
      16);
}

template <class Unit, class Plan>
[[gnu::noinline]] void CopyPartOfRow(const Plan& plan, int64_t row, int64_t skipped, int64_t count,
                                     Unit* out) {
  if (count <= 0) return;
  Writer<Unit> writer(out, out + count);
  Window<Writer<Unit>> window(writer, -skipped, count);
  plan(row, window);
}

template <class Unit, class Plan>
[[gnu::flatten, gnu::noinline]] void CopyWholeRows(const Plan& shared, Splits rows, int64_t begin,
                                                   int64_t end, Unit* out, Unit* out_end) {
  const Plan plan = shared;
  Writer<Unit> writer(out, out_end);
  VisitRows(rows, begin, end, [&](int64_t row) { plan(row, writer); }, DoNothing());
}

// Writes the units between two cuts, the first of them at `out`.
template <class Unit, class Plan>
[[gnu::noinline]] void CopyStretch(const Plan& plan, const Splits& rows, int64_t width, Cut from,
                                   Cut to, Unit* out) {
  const int64_t head = Least(rows[from.row + 1] * width, to.element) - from.element;
  CopyPartOfRow(plan, from.row, from.element - rows[from.row] * width, head, out);
  if (from.row == to.row) return;
  const int64_t last = rows[to.row] * width - from.element;
  CopyWholeRows(plan, rows, from.row + 1, to.row, out + head, out + last);
  CopyPartOfRow(plan, to.row, 0, to.element - from.element - last, out + last);
}

#ifdef __x86_64__
// CopyStretch for a result that no cache will hold. Blocks are built in the cache and streamed
// out, which spares reading the memory that they replace.
template <class Unit, class Plan>
void StreamStretch(const Plan& plan, const Splits& rows, int64_t width, Cut from, Cut to,
                   Unit* out) {
  constexpr int64_t kBytes = 4096;
  alignas(64) Unit block[kBytes / sizeof(Unit)];
  while (from.element < to.element) {
    const int64_t bytes = kBytes - reinterpret_cast<uintptr_t>(out) % kBytes;
    const int64_t count = Least<int64_t>(DivideUp(bytes, sizeof(Unit)), to.element - from.element);
    Cut next = to;
    if (from.element + count < to.element) {
      const int64_t item = (from.element + count) / width, last = Least(to.row, rows.rows - 1);
      int64_t reach = 64;
      while (from.row + reach < last && rows[from.row + reach] <= item) reach *= 4;
      next = {rows.RowOf(item, from.row, Least(from.row + reach, last)), from.element + count};
    }
    const bool whole = bytes == kBytes && count * sizeof(Unit) == kBytes;
    CopyStretch(plan, rows, width, from, next, whole ? block : out);
    for (int i = 0; whole && i < kBytes / 16; ++i) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(out) + i, reinterpret_cast<__m128i*>(block)[i]);
    }
    from = next;
    out += count;
  }
  _mm_sfence();
}
#endif

// Runs plan(row, sink) for each row, which must come to rows.Length(row) * width units.
template <class Unit, class Plan>
void CopyUnits(Context& context, const Splits& rows, int64_t width, const Plan& plan, Unit* out) {
  if (rows.items == 0) return;
  ForEachStretch(context, rows, width, sizeof(Unit), [&](Cut from, Cut to) {
    if (from.row == rows.rows) return;
#ifdef __x86_64__
    // Long rows go to memcpy, which streams by itself.
    const int64_t bytes = rows.items * width * sizeof(Unit);
    if (bytes >= kStreamedBytes && bytes / rows.rows < 2048) {
      return StreamStretch(plan, rows, width, from, to, out + from.element);
    }
#endif
    CopyStretch(plan, rows, width, from, to, out + from.element);
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_CPU_LOOPS_H_
