// Hangul syllables compose by arithmetic (Unicode, section 3.12).
#ifndef KERNELS_CORE_TEXT_HANGUL_H_
#define KERNELS_CORE_TEXT_HANGUL_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace ragged_ext::text::hangul {

// The UTF-8 length of each jamo and syllable.
constexpr std::ptrdiff_t kBytes = 3;

// One of the three kinds of jamo.
struct Jamo {
  bool Has(uint32_t code_point) const { return code_point - first < count; }

  // The index of the jamo that starts these four bytes; `count` or more if there is none.
  uint32_t IndexAt(const char* bytes) const {
    uint32_t word;
    std::memcpy(&word, bytes, sizeof(word));
    const uint32_t low_bits = (word >> 2 & 0xFC0) | (word >> 16 & 63);
    return (low_bits - (first & 0xFFF)) | ((word & 0xC0C0FF) ^ 0x8080E1) << 8;
  }

  uint32_t first, count;
};

constexpr Jamo kLeads = {0x1100, 19}, kVowels = {0x1161, 21}, kTails = {0x11A8, 27};
constexpr uint32_t kFirstSyllable = 0xAC00;

// The UTF-8 of a syllable, from its jamo's indices. `tail` counts from 1, and is 0 for none.
inline uint32_t SyllableBytes(uint32_t lead, uint32_t vowel, uint32_t tail) {
  const uint32_t c = kFirstSyllable + (lead * kVowels.count + vowel) * (kTails.count + 1) + tail;
  return 0x8080E0 | c >> 12 | (c << 2 & 0x3F00) | (c << 16 & 0x3F0000);
}

inline bool IsSyllableWithoutTail(uint32_t code_point) {
  const uint32_t index = code_point - kFirstSyllable;
  return index / (kTails.count + 1) < kLeads.count * kVowels.count &&
         index % (kTails.count + 1) == 0;
}

}  // namespace ragged_ext::text::hangul

#endif  // KERNELS_CORE_TEXT_HANGUL_H_
