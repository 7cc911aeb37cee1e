// The CPU's sink for whole rows. Short copies are inline: a memcpy call costs more than they do.
#ifndef KERNELS_CORE_CPU_WRITER_H_
#define KERNELS_CORE_CPU_WRITER_H_

#include "kernels/core/algorithms/window.h"
#include "kernels/core/cpu/vectors.h"

namespace ragged_ext::RX_TARGET {

// Copies kBytes to 2 * kBytes bytes as two blocks that may overlap.
template <int kBytes>
inline void CopyEnds(char* out, const char* source, int64_t bytes) {
  std::memcpy(out, source, kBytes);
  std::memcpy(out + bytes - kBytes, source + bytes - kBytes, kBytes);
}

inline void CopyBytes(char* out, const char* source, int64_t bytes) {
#if RX_VECTOR_BYTES == 64
  if (bytes <= 64) return StoreFirst<64>(out, LoadFirst<64>(source, bytes), bytes);
#else
  if (bytes < 16) {
    if (bytes >= 8) return CopyEnds<8>(out, source, bytes);
    if (bytes >= 4) return CopyEnds<4>(out, source, bytes);
    if (bytes >= 2) return CopyEnds<2>(out, source, bytes);
    if (bytes == 1) *out = *source;
    return;
  }
  if (bytes <= 32) return CopyEnds<16>(out, source, bytes);
  if (bytes <= 64) return CopyEnds<32>(out, source, bytes);
#endif
  if (bytes <= 128) return CopyEnds<64>(out, source, bytes);
  if (bytes <= 256) return CopyEnds<128>(out, source, bytes);
  std::memcpy(out, source, bytes);
}

template <class UnitType>
class Writer {
 public:
  using Unit = UnitType;

  explicit Writer(Unit* out) : out_(out) {}

  [[gnu::always_inline]] void Copy(const Unit* source, int64_t count) {
    CopyBytes(reinterpret_cast<char*>(out_), reinterpret_cast<const char*>(source),
              count * sizeof(Unit));
    out_ += count;
  }

  [[gnu::always_inline]] void Fill(Unit unit, int64_t count) {
    constexpr int kWidth = kLanes<Unit>;
    const Vec<Unit, kWidth> lanes = Vec<Unit, kWidth>{} + unit;
    if (count <= kWidth) {
      StoreFirst<kWidth>(out_, lanes, count);
    } else {
      for (int64_t i = 0; i < count - kWidth; i += kWidth) {
        std::memcpy(out_ + i, &lanes, sizeof(lanes));
      }
      std::memcpy(out_ + count - kWidth, &lanes, sizeof(lanes));
    }
    out_ += count;
  }

  [[gnu::always_inline]] void Repeat(const Unit* source, int64_t period, int64_t times) {
    if (times > kFewRepeats) {
      RepeatOften(out_, source, period, period * times);
      out_ += period * times;
    } else {
      for (int64_t i = 0; i < times; ++i) Copy(source, period);
    }
  }

  template <class Emit>
  void Each(int64_t count, int64_t, const Emit& emit) {
    for (int64_t i = 0; i < count; ++i) emit(i);
  }

  template <class SourceOf>
  void Gather(int64_t count, int64_t width, const SourceOf& source_of) {
    if (width == 1) {
      for (int64_t i = 0; i < count; ++i) *out_++ = *source_of(i);
    } else {
      for (int64_t i = 0; i < count; ++i) Copy(source_of(i), width);
    }
  }

  void Select(const Unit* source, int64_t width, uint64_t bits) {
#if RX_VECTOR_BYTES == 64
    if constexpr (sizeof(Unit) >= 4) {
      if (width == 1) return Compress(source, bits);
    }
#endif
    Gather(CountBits(bits), width, [&](int64_t) {
      const int place = __builtin_ctzll(bits);
      bits &= bits - 1;
      return source + place * width;
    });
  }

 private:
  static constexpr int64_t kFewRepeats = 16;

  // Copies from what is already written, in blocks that double while they fit the cache.
  [[gnu::noinline]] static void RepeatOften(Unit* out, const Unit* source, int64_t period,
                                            int64_t total) {
    if (total == 0) return;
    if (period == 1) return Writer(out).Fill(*source, total);
    Writer writer(out);
    writer.Copy(source, period);
    for (int64_t done = period, block = period; done < total;) {
      const int64_t count = Least(block, total - done);
      writer.Copy(out, count);
      done += count;
      if (done * sizeof(Unit) <= 16 << 10) block = done;
    }
  }

#if RX_VECTOR_BYTES == 64
  void Compress(const Unit* source, uint64_t bits) {
    constexpr int kWidth = kLanes<Unit>;
    for (int first = 0; first < 64; first += kWidth) {
      const uint64_t keep = (bits >> first) & FirstBits(kWidth);
      const __m512i kept =
          sizeof(Unit) == 4
              ? _mm512_maskz_compress_epi32(keep, _mm512_maskz_loadu_epi32(keep, source + first))
              : _mm512_maskz_compress_epi64(keep, _mm512_maskz_loadu_epi64(keep, source + first));
      StoreFirst<kWidth>(out_, (Vec<Unit, kWidth>)kept, CountBits(keep));
      out_ += CountBits(keep);
    }
  }
#endif

  Unit* out_;
};

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_CPU_WRITER_H_
