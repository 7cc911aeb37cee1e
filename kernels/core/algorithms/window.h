// The interval copy's common part.
//
// A plan describes each output row as a sequence of calls on a sink, in units of 1 to 8 bytes:
//
//   Copy(source, count)            Fill(unit, count)         Repeat(source, period, times)
//   Gather(count, width, source_of)                          Select(source, width, bits)
//   Each(count, size, emit), where emit(i) writes `size` units through the same sink
//
// A Window is a sink that passes on only one stretch of a row, at a cost that does not grow with
// the rest. That is how threads share a huge row, and how a GPU thread finds its 16 bytes.
#ifndef KERNELS_CORE_ALGORITHMS_WINDOW_H_
#define KERNELS_CORE_ALGORITHMS_WINDOW_H_

#include "kernels/core/algorithms/prelude.h"

namespace ragged_ext::RX_TARGET {

template <class T>
RX_HD T Least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
RX_HD T Most(T a, T b) {
  return b > a ? b : a;
}

RX_HD inline int64_t DivideUp(int64_t a, int64_t b) { return a / b + (a % b != 0); }

RX_HD inline int CountBits(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

// A CPU's own prefetcher loses track of streams that are read out of order, by masked loads, or
// by one instruction in turns. The address need not be valid.
RX_HD inline void Prefetch([[maybe_unused]] const void* data,
                           [[maybe_unused]] int64_t bytes_ahead) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(data) + bytes_ahead));
#endif
}

// The place of the set bit that has `rank` set bits below it.
RX_HD inline int FindBit(uint64_t bits, int64_t rank) {
  int place = 0;
  for (int step = 32; step > 0; step /= 2) {
    if (CountBits(bits & ((uint64_t{1} << (place + step)) - 1)) <= rank) place += step;
  }
  return place;
}

// Lets the CPU move a fixed block of `bytes` for any shorter piece, which needs no branch on its
// length; the next piece overwrites the excess. Sources past `last_source` have no room for that.
struct Slack {
  int64_t bytes = -1;
  uintptr_t last_source = 0;
};

// The slack that covers nearly all of `pieces`, whose items come from `source_items` at `data`.
inline Slack SlackFor(const Splits& pieces, int64_t item_bytes, const void* data = nullptr,
                      int64_t source_items = 0) {
  if (pieces.items == 0) return {};
  const double usual = Least<double>(pieces.longest, 2.0 * pieces.items / pieces.rows) * item_bytes;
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

  RX_HD void Copy(const Unit* source, int64_t count, Slack = {}) {
    const Stretch part = Pass(count);
    if (part.count > 0) writer_.Copy(source + part.first, part.count);
  }

  RX_HD void Fill(Unit unit, int64_t count, Slack = {}) {
    const Stretch part = Pass(count);
    if (part.count > 0) writer_.Fill(unit, part.count);
  }

  RX_HD void Repeat(const Unit* source, int64_t period, int64_t times, Slack = {}) {
    const Stretch part = Pass(period * times);
    if (part.count <= 0) return;
    if (period == 1) return writer_.Fill(*source, part.count);
    const int64_t phase = part.first < period ? part.first : part.first % period;
    const int64_t head = Least(period - phase, part.count);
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
  RX_HD void Gather(int64_t count, int64_t width, const SourceOf& source_of, Slack = {}) {
    if (width > 1) return Each(count, width, [&](int64_t i) { Copy(source_of(i), width); });
    const Stretch part = Pass(count);
    writer_.Gather(part.count, 1, [&](int64_t i) { return source_of(part.first + i); });
  }

  RX_HD void Select(const Unit* source, int64_t width, uint64_t bits, Slack) {
    Gather(CountBits(bits), width, [&](int64_t i) { return source + FindBit(bits, i) * width; });
  }

 private:
  struct Stretch {
    int64_t first, count;
  };

  // Moves past `count` units, and says which of them are inside the window.
  RX_HD Stretch Pass(int64_t count) {
    const int64_t first = Most<int64_t>(0, -offset_);
    const int64_t end = Least(count, size_ - offset_);
    offset_ += count;
    return {first, end - first};
  }

  Writer& writer_;
  int64_t offset_;
  int64_t size_;
};

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_WINDOW_H_
