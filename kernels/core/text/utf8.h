// Steps through UTF-8 that may be ill-formed.
#ifndef KERNELS_CORE_TEXT_UTF8_H_
#define KERNELS_CORE_TEXT_UTF8_H_

#include <unicode/utf8.h>

#include <cstddef>
#include <cstdint>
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

// Reads the character that ends at `at`, and steps back before it. ICU's U8_PREV is not inline.
[[gnu::always_inline]] inline UChar32 Previous(std::string_view text, size_t& at) {
  const size_t end = at--;
  while (U8_IS_TRAIL(text[at]) && at > 0 && end - at < U8_MAX_LENGTH) --at;
  size_t next = at;
  const UChar32 code_point = Next(text, next);
  return next == end ? code_point : 0xFFFD;
}

// Writes up to four bytes, and returns their end.
inline char* Encode(UChar32 code_point, char* out) {
  size_t size = 0;
  U8_APPEND_UNSAFE(out, size, code_point);
  return out + size;
}

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_UTF8_H_
