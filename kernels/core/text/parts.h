// Cuts long strings into parts that threads can share, and that fit the cache.
#ifndef KERNELS_CORE_TEXT_PARTS_H_
#define KERNELS_CORE_TEXT_PARTS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "kernels/core/context.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {

constexpr size_t kPartBytes = 16 << 10;

inline bool IsLong(size_t bytes) { return bytes >= 4 * kPartBytes; }

struct Part {
  int64_t row;
  size_t begin;  // In the row's string.
  std::string_view text;
};

// The parts of one string follow each other.
class Parts {
 public:
  explicit Parts(size_t part_bytes = kPartBytes) : part_bytes_(part_bytes) {}

  // Cuts only before characters for which can_start(code point) holds. Threads may call it at once.
  template <class CanStart>
  void Add(int64_t row, std::string_view text, const CanStart& can_start) {
    CheckStringBytes(text.size(), "a string");
    const std::lock_guard<std::mutex> lock(mutex_);
    size_t begin = 0;
    for (size_t from = part_bytes_; from < text.size(); from += part_bytes_) {
      // The search gives up early, since it is far slower than the work that it shares out.
      const size_t stop = std::min(text.size(), from + std::min(part_bytes_, kLongestSearch));
      for (size_t at = from; at < stop;) {
        const size_t cut = at;
        if (const UChar32 c = NextOrNegative(text, at); c < 0 || !can_start(c)) continue;
        parts_.push_back({row, begin, text.substr(begin, cut - begin)});
        begin = cut;
        break;
      }
    }
    parts_.push_back({row, begin, text.substr(begin)});
  }

  int64_t size() const { return parts_.size(); }
  const Part& operator[](int64_t index) const { return parts_[index]; }

  // Calls body(begin, end) in parallel, on ranges that cover the parts.
  template <class Body>
  void ForEachRange(Context& context, const Body& body) const {
    if (parts_.empty()) return;
    const int64_t count = std::min<int64_t>(size(), 8 * context.Threads());
    context.ParallelFor(count,
                        [&](int64_t i) { body(size() * i / count, size() * (i + 1) / count); });
  }

 private:
  static constexpr size_t kLongestSearch = 256;

  const size_t part_bytes_;
  std::mutex mutex_;
  std::vector<Part> parts_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_PARTS_H_
