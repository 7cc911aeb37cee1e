// Steps through UTF-8 that may be ill-formed.
#ifndef KERNELS_CORE_TEXT_UTF8_H_
#define KERNELS_CORE_TEXT_UTF8_H_

#include <unicode/utf8.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "kernels/core/error.h"

namespace ragged_ext::text {

// The longest string, before or after normalizing. Every offset then fits in an int32.
constexpr size_t kMaxStringBytes = INT32_MAX;

inline void CheckStringBytes(size_t bytes, const char* what) {
  if (bytes > kMaxStringBytes) {
    Fail(what, " has ", bytes, " bytes or more, but the limit is ", kMaxStringBytes);
  }
}

// Reads the character at `at`, and steps past it. An ill-formed sequence reads as U+FFFD, which is
// not white space, and which no form changes or combines.
[[gnu::always_inline]] inline UChar32 Next(std::string_view text, size_t& at) {
  UChar32 code_point;
  U8_NEXT_OR_FFFD(text.data(), at, text.size(), code_point);
  return code_point;
}

// As Next, where an ill-formed sequence must be told from a real U+FFFD.
[[gnu::always_inline]] inline UChar32 NextOrNegative(std::string_view text, size_t& at) {
  UChar32 code_point;
  U8_NEXT(text.data(), at, text.size(), code_point);
  return code_point;
}

// As NextOrNegative, for the character that ends at `at`.
inline UChar32 PreviousOrNegative(std::string_view text, size_t& at) {
  int32_t place = at;
  UChar32 code_point;
  U8_PREV(text.data(), 0, place, code_point);
  at = place;
  return code_point;
}

inline bool IsWellFormed(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    if (NextOrNegative(text, at) < 0) return false;
  }
  return true;
}

// As Next, for text with zeros after it. It has no branch between two and three bytes, which
// many scripts mix. Where the text is ill-formed, it gives some inert code point and steps on.
[[gnu::always_inline]] inline uint32_t NextPadded(const char*& at) {
  uint32_t word;
  std::memcpy(&word, at, sizeof(word));
  const uint32_t is_three = word >> 5 & 1, three = -is_three;
  const uint32_t two_bytes = (word & 31) << 6 | (word >> 8 & 63);
  const uint32_t code_point = two_bytes << (three & 6) | (word >> 16 & 63 & three);
  if (__builtin_expect((word & (0xC0C0 | (three & 0xC00010))) == (0x80C0 | (three & 0x800000)) &&
                           code_point >= (0x80u << (three & 4)),
                       true)) {
    at += 2 + is_three;
    return code_point;
  }
  size_t size = 0;
  const UChar32 other = Next({at, U8_MAX_LENGTH}, size);
  at += size;
  return other;
}

// Reads the character that ends at `at`, and steps back before it, but not before `begin`.
[[gnu::always_inline]] inline uint32_t PreviousPadded(const char* begin, const char*& at) {
  const char* const end = at--;
  if (U8_IS_SINGLE(*at)) return *at;
  while (U8_IS_TRAIL(*at) && at > begin && end - at < U8_MAX_LENGTH) --at;
  const char* next = at;
  const uint32_t code_point = NextPadded(next);
  return next == end ? code_point : 0xFFFD;
}

// Writes up to four bytes, and returns their end.
inline char* Encode(UChar32 code_point, char* out) {
  size_t size = 0;
  U8_APPEND_UNSAFE(out, size, code_point);
  return out + size;
}

inline std::string Utf8(UChar32 code_point) {
  char bytes[U8_MAX_LENGTH];
  return {bytes, Encode(code_point, bytes)};
}

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_UTF8_H_
