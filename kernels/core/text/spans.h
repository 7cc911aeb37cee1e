// Finds the tokens, or the bytes, that spans of offsets cover.
#ifndef KERNELS_CORE_TEXT_SPANS_H_
#define KERNELS_CORE_TEXT_SPANS_H_

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/core/error.h"

namespace ragged_ext::text {

// Reads int32 or int64 offsets.
struct OffsetArray {
  int64_t operator[](int64_t i) const {
    return is_wide ? static_cast<const int64_t*>(data)[i] : static_cast<const int32_t*>(data)[i];
  }

  const void* data;
  bool is_wide;
};

// Offsets are clamped to the text.
inline std::string_view Substring(std::string_view text, int64_t start, int64_t end) {
  const int64_t size = text.size(), first = std::clamp<int64_t>(start, 0, size);
  return text.substr(first, std::clamp(end, first, size) - first);
}

// The tokens of one row. Empty ones, such as padding, overlap nothing and may stand anywhere.
class TokenRow {
 public:
  // Reads the elements from `begin` to `end`. `row` is for errors.
  void Load(OffsetArray starts, OffsetArray ends, int64_t begin, int64_t end, int64_t row) {
    tokens_.resize(std::max<size_t>(tokens_.size(), end - begin));
    count_ = 0;
    Token last = {INT64_MIN, INT64_MIN, 0};
    for (int64_t i = begin; i < end; ++i) {
      const Token token = {starts[i], ends[i], i - begin};
      if (token.start == token.end) continue;
      if (token.end < token.start || token.start < last.start || token.end < last.end) {
        Fail("tokens must be in the order of the text, but token ", token.index, " of row ", row,
             " is from ", token.start, " to ", token.end);
      }
      tokens_[count_++] = last = token;
    }
  }

  // The first token that shares a byte with the span, and the one after the last; or -1 twice.
  std::pair<int64_t, int64_t> Find(int64_t start, int64_t end) const {
    const auto all_end = tokens_.begin() + count_;
    const auto first = std::partition_point(tokens_.begin(), all_end,
                                            [=](const Token& token) { return token.end <= start; });
    const auto stop =
        std::partition_point(first, all_end, [=](const Token& token) { return token.start < end; });
    if (first == stop || end <= start) return {-1, -1};
    return {first->index, stop[-1].index + 1};
  }

 private:
  struct Token {
    int64_t start, end, index;
  };

  std::vector<Token> tokens_;
  size_t count_ = 0;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_SPANS_H_
