// The CPU's sink for whole rows. Short copies are inline: a memcpy call costs more than they do.
#ifndef KERNELS_CORE_CPU_WRITER_H_
#define KERNELS_CORE_CPU_WRITER_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "kernels/core/common/lanes.h"
#include "kernels/core/common/plan.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

template <int kBytes>
inline void CopyBlock(char* out, const char* source) {
  constexpr int kStep = std::min(kBytes, RX_VECTOR_BYTES);
  for (int i = 0; i < kBytes; i += kStep) {
    Vec<char, kStep> lanes;
    std::memcpy(&lanes, source + i, kStep);
    std::memcpy(out + i, &lanes, kStep);
  }
}

// Copies kBytes to 2 * kBytes bytes as two blocks that may overlap.
template <int kBytes>
inline void CopyEnds(char* out, const char* source, int64_t bytes) {
  CopyBlock<kBytes>(out, source);
  CopyBlock<kBytes>(out + bytes - kBytes, source + bytes - kBytes);
}

[[gnu::noinline]] inline void CopyBytes(char* out, const char* source, int64_t bytes) {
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

// For each choice among the N lanes of 32 bytes, the indices of their 32-bit words, a byte each.
template <int N>
constexpr std::array<uint64_t, 1 << N> ListChosenWords() {
  std::array<uint64_t, 1 << N> table{};
  for (int keep = 0; keep < 1 << N; ++keep) {
    for (int word = 7; word >= 0; --word) {
      if (keep >> (word * N / 8) & 1) table[keep] = table[keep] << 8 | word;
    }
  }
  return table;
}
template <int N>
inline constexpr auto kChosenWords = ListChosenWords<N>();

template <class UnitType>
class Writer {
 public:
  using Unit = UnitType;

  // Nothing is written from `end` on.
  Writer(Unit* out, Unit* end) : out_(out), last_with_overcopy_(Address(end) - kMaxOvercopy) {}

  [[gnu::always_inline]] void Copy(const Unit* source, int64_t count, Overcopy overcopy = {}) {
    const char* from = reinterpret_cast<const char*>(source);
    char* to = reinterpret_cast<char*>(out_);
    Prefetch(from, 1024);
    Prefetch(to, 1024);
    if (!__builtin_expect(Fits(count, overcopy) && Address(source) <= overcopy.last_source, true)) {
      CopyBytes(to, from, count * sizeof(Unit));
    } else if (overcopy.bytes == 32) {
      CopyBlock<32>(to, from);
    } else {
      CopyBlock<64>(to, from);
      if (overcopy.bytes > 64) CopyBlock<64>(to + 64, from + 64);
      if (overcopy.bytes > 128) CopyBlock<64>(to + 128, from + 128);
      if (overcopy.bytes > 192) CopyBlock<64>(to + 192, from + 192);
    }
    out_ += count;
  }

  [[gnu::always_inline]] void Fill(Unit unit, int64_t count, Overcopy overcopy = {}) {
    if (!__builtin_expect(Fits(count, overcopy), true)) {
      FillExactly(out_, unit, count);
    } else if (overcopy.bytes == 32) {
      FillBlock<32>(out_, unit);
    } else {
      constexpr int kStep = 64 / sizeof(Unit);
      FillBlock<64>(out_, unit);
      if (overcopy.bytes > 64) FillBlock<64>(out_ + kStep, unit);
      if (overcopy.bytes > 128) FillBlock<64>(out_ + 2 * kStep, unit);
      if (overcopy.bytes > 192) FillBlock<64>(out_ + 3 * kStep, unit);
    }
    out_ += count;
  }

  [[gnu::always_inline]] void Repeat(const Unit* source, int64_t period, int64_t times,
                                     Overcopy overcopy = {}) {
    if (times > kFewRepeats) {
      RepeatOften(out_, source, period, period * times);
      out_ += period * times;
    } else {
      for (int64_t i = 0; i < times; ++i) Copy(source, period, overcopy);
    }
  }

  template <class Emit>
  void Each(int64_t count, int64_t, const Emit& emit) {
    for (int64_t i = 0; i < count; ++i) emit(i);
  }

  template <class SourceOf>
  void Gather(int64_t count, int64_t width, const SourceOf& source_of, Overcopy overcopy = {}) {
    if (width == 1) {
      for (int64_t i = 0; i < count; ++i) *out_++ = *source_of(i);
    } else {
      for (int64_t i = 0; i < count; ++i) Copy(source_of(i), width, overcopy);
    }
  }

  void Select(const Unit* source, int64_t width, uint64_t bits, Overcopy overcopy) {
#if RX_VECTOR_BYTES >= 32
    if constexpr (sizeof(Unit) >= 4) {
      const bool room =
          Address(source + 64) <= overcopy.last_source && Address(out_ + 64) <= last_with_overcopy_;
      if (width == 1 && room) return Compress(source, bits);
    }
#endif
    Gather(
        CountBits(bits), width,
        [&](int64_t) {
          const int index = __builtin_ctzll(bits);
          bits &= bits - 1;
          return source + index * width;
        },
        overcopy);
  }

 private:
  static constexpr int64_t kFewRepeats = 16;
  static constexpr int kMaxOvercopy = 256;

  static uintptr_t Address(const Unit* unit) { return reinterpret_cast<uintptr_t>(unit); }

  bool Fits(int64_t count, Overcopy overcopy) const {
    return count * int64_t{sizeof(Unit)} <= overcopy.bytes && Address(out_) <= last_with_overcopy_;
  }

  template <int kBytes>
  static void FillBlock(Unit* out, Unit unit) {
    constexpr int kStep = std::min(kBytes, RX_VECTOR_BYTES) / sizeof(Unit);
    const Vec<Unit, kStep> lanes = Vec<Unit, kStep>{} + unit;
    for (size_t i = 0; i < kBytes / sizeof(Unit); i += kStep) {
      std::memcpy(out + i, &lanes, sizeof(lanes));
    }
  }

  [[gnu::noinline]] static void FillExactly(Unit* out, Unit unit, int64_t count) {
    constexpr int kWidth = kLanes<Unit>;
    if (count <= kWidth) return StoreFirst<kWidth>(out, Vec<Unit, kWidth>{} + unit, count);
    for (int64_t i = 0; i < count - kWidth; i += kWidth) FillBlock<RX_VECTOR_BYTES>(out + i, unit);
    FillBlock<RX_VECTOR_BYTES>(out + count - kWidth, unit);
  }

  // Copies from what is already written, in blocks that double while they fit the cache.
  [[gnu::noinline]] static void RepeatOften(Unit* out, const Unit* source, int64_t period,
                                            int64_t total) {
    if (total == 0) return;
    if (period == 1) return FillExactly(out, *source, total);
    Writer writer(out, out + total);
    writer.Copy(source, period);
    for (int64_t done = period, block = period; done < total;) {
      const int64_t count = Min(block, total - done);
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
      const __m512i all = _mm512_loadu_si512(source + first);
      _mm512_storeu_si512(out_, sizeof(Unit) == 4 ? _mm512_maskz_compress_epi32(keep, all)
                                                  : _mm512_maskz_compress_epi64(keep, all));
      out_ += CountBits(keep);
    }
  }
#elif RX_VECTOR_BYTES == 32
  void Compress(const Unit* source, uint64_t bits) {
    constexpr int kWidth = kLanes<Unit>;
    for (int first = 0; first < 64; first += kWidth) {
      const uint64_t keep = (bits >> first) & ((1 << kWidth) - 1);
      const __m256i words = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kChosenWords<kWidth>[keep]));
      const __m256i all = _mm256_loadu_si256((const __m256i*)(source + first));
      _mm256_storeu_si256((__m256i*)out_, _mm256_permutevar8x32_epi32(all, words));
      out_ += CountBits(keep);
    }
  }
#endif

  Unit* out_;
  uintptr_t last_with_overcopy_;
};

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_WRITER_H_
