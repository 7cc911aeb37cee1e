// The CPU's interval copy.
#ifndef KERNELS_CORE_CPU_COPY_H_
#define KERNELS_CORE_CPU_COPY_H_

#include <cstdint>

#include "kernels/core/common/plan.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/writer.h"
#include "kernels/core/target.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

RX_BEGIN_TARGET

// A thread writes whole rows, so a plan may list any number of pieces.
constexpr size_t kMaxPiecesInPlan = SIZE_MAX;
constexpr int64_t kStreamedBytes = 24 << 20;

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
  const int64_t head = Min(rows[from.row + 1] * width, to.element) - from.element;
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
    const int64_t count = Min<int64_t>(DivideUp(bytes, sizeof(Unit)), to.element - from.element);
    Cut next = to;
    if (from.element + count < to.element) {
      const int64_t item = (from.element + count) / width, last = Min(to.row, rows.rows - 1);
      int64_t reach = 64;
      while (from.row + reach < last && rows[from.row + reach] <= item) reach *= 4;
      next = {rows.RowOf(item, from.row, Min(from.row + reach, last)), from.element + count};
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

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_COPY_H_
