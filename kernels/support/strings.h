// Reads and writes string tensors for the text kernels.
#ifndef KERNELS_SUPPORT_STRINGS_H_
#define KERNELS_SUPPORT_STRINGS_H_

#include <algorithm>
#include <cstring>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "kernels/support/call.h"
#include "tensorflow/core/platform/tstring.h"

namespace ragged_ext::text {

inline std::string_view View(const tf::tstring& string) { return {string.data(), string.size()}; }

// The bytes that a tstring holds without allocating, with its terminator.
constexpr size_t kInlineBytes = TF_TString_SmallCapacity + 1;

// Fills a string that has not allocated with one copy of a fixed size, straight into the C struct
// that it wraps: its own methods would cost as much as finding a token.
inline void AssignInline(tf::tstring& string, const void* bytes, size_t size, size_t copied) {
  static_assert(sizeof(tf::tstring) == sizeof(TF_TString));
  TF_TString_Small& small = reinterpret_cast<TF_TString&>(string).u.smll;
  small.size = size << 2 | TF_TSTR_SMALL;
  std::memcpy(small.str, bytes, copied);
  small.str[size] = '\0';
}

// Copies `text`, from whose start `readable` bytes may be read.
inline void Assign(tf::tstring& string, std::string_view text, size_t readable) {
  if (text.size() < kInlineBytes && readable >= kInlineBytes &&
      string.type() == tf::tstring::SMALL) {
    AssignInline(string, text.data(), text.size(), kInlineBytes);
  } else {
    string.assign(text.data(), text.size());
  }
}

// Returns the end of the copy. It may write kInlineBytes, however short the string is.
inline char* AppendTo(char* out, const tf::tstring& string) {
  if (string.type() == tf::tstring::SMALL) {
    const TF_TString_Small& small = reinterpret_cast<const TF_TString&>(string).u.smll;
    const size_t size = small.size >> 2;
    std::memcpy(out, small.str, kInlineBytes);
    return out + size;
  }
  const std::string_view text = View(string);
  return out + text.copy(out, text.size());
}

// Divides strings into ranges of about equal bytes, for threads to claim. Little work makes one.
class Ranges {
 public:
  Ranges(const Context& context, const tf::tstring* strings, int64_t count) {
    constexpr int64_t kTaskBytes = 16 << 10, kTasksPerThread = 8, kMostWeighed = 512;
    const int64_t most = kTasksPerThread * context.Threads();
    const auto weight = [=](int64_t i) -> int64_t { return sizeof(*strings) + strings[i].size(); };
    if (context.Threads() > 1 && count > kMostWeighed) {
      // Weighing many short strings would cost a good part of the work, so a sample stands in.
      constexpr int64_t kSamples = 128;
      int64_t sampled = 0;
      for (int64_t i = 0; i < kSamples; ++i) sampled += weight(count * i / kSamples);
      const int64_t tasks = std::min(most, sampled / kSamples * count / kTaskBytes);
      for (int64_t range = 1; range < tasks; ++range) cuts_.push_back(count / tasks * range);
    } else if (context.Threads() > 1) {
      int64_t left = 0;
      for (int64_t i = 0; i < count; ++i) left += weight(i);
      const int64_t share = std::max(kTaskBytes, left / most);
      for (int64_t i = 0, taken = 0; left >= kTaskBytes; ++i) {
        if (taken >= share) cuts_.push_back(i), taken = 0;
        taken += weight(i);
        left -= weight(i);
      }
    }
    cuts_.push_back(count);
  }

  int64_t size() const { return cuts_.size() - 1; }
  int64_t Begin(int64_t range) const { return cuts_[range]; }
  int64_t End(int64_t range) const { return cuts_[range + 1]; }

 private:
  absl::InlinedVector<int64_t, 32> cuts_ = {0};
};

}  // namespace ragged_ext::text

#endif  // KERNELS_SUPPORT_STRINGS_H_
