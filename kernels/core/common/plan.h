// Plans, by which an op tells the interval copy what to write.
//
// plan(row, sink) describes one output row as a sequence of calls, in units of 1 to 8 bytes:
//
//   Copy(source, count)               units that lie side by side
//   Fill(unit, count)                 one unit, many times
//   Repeat(source, period, times)     several units, many times
//   Gather(count, width, source_of)   items from anywhere
//   Select(source, width, bits)       those of 64 items whose bits are set
//   Each(count, size, emit)           whatever emit(i) writes, which is `size` units
//
// A Window is a sink that passes on only one stretch of a row, at a cost that does not grow with
// the rest. That is how threads share a huge row, and how a GPU thread finds its 16 bytes.
#ifndef KERNELS_CORE_COMMON_PLAN_H_
#define KERNELS_CORE_COMMON_PLAN_H_

#include <cstdint>

#include "kernels/core/common/scalars.h"
#include "kernels/core/splits.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// Permission to copy a fixed block of `bytes` in place of any shorter piece, which spares the CPU a
// branch on its length. The next piece overwrites the excess. A source after `last_source` is too
// near the end of its array for that.
struct Overcopy {
  int64_t bytes = -1;
  uintptr_t last_source = 0;
};

// The overcopy that covers nearly all of `pieces`, whose items come from `source_items` at `data`.
inline Overcopy OvercopyFor(const Splits& pieces, int64_t item_bytes, const void* data = nullptr,
                            int64_t source_items = 0) {
  if (pieces.items == 0) return {};
  const double usual = Min<double>(pieces.longest, 2.0 * pieces.items / pieces.rows) * item_bytes;
  const int64_t bytes = usual <= 32 ? 32 : usual <= 256 ? DivideUp(usual, 64) * 64 : -1;
  const int64_t spare = source_items * item_bytes - bytes;
  return {bytes, spare < 0 ? 0 : reinterpret_cast<uintptr_t>(data) + spare};
}

template <class Writer>
class Window {
 public:
  using Unit = typename Writer::Unit;

  // The row starts `offset` units after the window does, and the window is `size` units long.
  RX_HD Window(Writer& writer, int64_t offset, int64_t size)
      : writer_(writer), offset_(offset), size_(size) {}

  RX_HD void Copy(const Unit* source, int64_t count, Overcopy = {}) {
    const Stretch part = Pass(count);
    if (part.count > 0) writer_.Copy(source + part.first, part.count);
  }

  RX_HD void Fill(Unit unit, int64_t count, Overcopy = {}) {
    const Stretch part = Pass(count);
    if (part.count > 0) writer_.Fill(unit, part.count);
  }

  RX_HD void Repeat(const Unit* source, int64_t period, int64_t times, Overcopy = {}) {
    const Stretch part = Pass(period * times);
    if (part.count <= 0) return;
    if (period == 1) return writer_.Fill(*source, part.count);
    const int64_t phase = part.first < period ? part.first : part.first % period;
    const int64_t head = Min(period - phase, part.count);
    writer_.Copy(source + phase, head);
    int64_t rest = part.count - head;
    if (rest >= period) {
      writer_.Repeat(source, period, rest / period);
      rest %= period;
    }
    if (rest > 0) writer_.Copy(source, rest);
  }

  template <class Emit>
  RX_HD void Each(int64_t count, int64_t size, const Emit& emit) {
    const int64_t start = offset_;
    const Stretch part = Pass(count * size);
    if (part.count <= 0) return;
    int64_t i = size == 1 ? part.first : part.first / size;
    for (offset_ = start + i * size; i < count && offset_ < size_; ++i) emit(i);
    offset_ = start + count * size;
  }

  template <class SourceOf>
  RX_HD void Gather(int64_t count, int64_t width, const SourceOf& source_of, Overcopy = {}) {
    if (width > 1) return Each(count, width, [&](int64_t i) { Copy(source_of(i), width); });
    const Stretch part = Pass(count);
    writer_.Gather(part.count, 1, [&](int64_t i) { return source_of(part.first + i); });
  }

  RX_HD void Select(const Unit* source, int64_t width, uint64_t bits, Overcopy) {
    Gather(CountBits(bits), width, [&](int64_t i) { return source + FindBit(bits, i) * width; });
  }

 private:
  struct Stretch {
    int64_t first, count;
  };

  // Moves past `count` units, and says which of them are inside the window.
  RX_HD Stretch Pass(int64_t count) {
    const int64_t first = Max<int64_t>(0, -offset_);
    const int64_t end = Min(count, size_ - offset_);
    offset_ += count;
    return {first, end - first};
  }

  Writer& writer_;
  int64_t offset_;
  int64_t size_;
};

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_PLAN_H_
