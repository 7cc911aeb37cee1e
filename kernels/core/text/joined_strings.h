// Joins short strings into one text and splits its result again, which costs less than starting the
// normalizer for each.
#ifndef KERNELS_CORE_TEXT_JOINED_STRINGS_H_
#define KERNELS_CORE_TEXT_JOINED_STRINGS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "kernels/core/isa.h"
#include "kernels/core/text/normalize.h"
#include "kernels/core/text/scanner.h"

namespace ragged_ext::text {

class JoinedStrings {
 public:
  static constexpr int kMostStrings = 128;
  static constexpr size_t kMostBytes = 2 * kChunkBytes - kMostStrings;
  // No form changes it, makes it, or looks past it.
  static constexpr char kSeparator = '\x1F';

  explicit JoinedStrings(Isa isa = ActiveIsa());

  // append(i, out) writes string i and returns its end. It may spoil a few bytes after that.
  // The result suits Normalizer::RunPadded.
  template <class Append>
  std::string_view Join(int count, const Append& append) {
    char* end = joined_;
    for (int i = 0; i < count; ++i) {
      end = append(i, end);
      *end++ = kSeparator;
    }
    std::memset(end, 0, Normalizer::kPadding);
    return {joined_, static_cast<size_t>(end - joined_)};
  }

  // Finds the strings in normalized text. Returns false if one had a separator of its own.
  bool Split(std::string_view text, int count);

  // String i of that text starts at starts()[i], and ends one byte before the next.
  const uint32_t* starts() const { return starts_; }

 private:
  Scanner scanner_;
  char joined_[kMostBytes + kMostStrings + Normalizer::kPadding];
  uint32_t starts_[1 + kMostStrings + 2 * kBlockBytes];
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_JOINED_STRINGS_H_
