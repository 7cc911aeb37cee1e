// Canonical ordering and composition of one decomposed segment, in time near its length.
// ICU's own steps are quadratic in a run of combining marks.
#ifndef KERNELS_CORE_TEXT_SEGMENT_H_
#define KERNELS_CORE_TEXT_SEGMENT_H_

#include <unicode/normalizer2.h>

#include <cstdint>
#include <string_view>

#include "kernels/core/text/buffer.h"

namespace ragged_ext::text {

// A code point of decomposed text.
struct Unit {
  uint32_t code_point : 23;
  uint32_t combines_back : 1;
  uint32_t combining_class : 8;
};

class Segment {
 public:
  void Clear() {
    end_ = units_.data();
    sorted_ = true;
  }

  void Append(Unit unit) {
    Unit* place = units_.Room(end_, 1);
    end_ = place + 1;
    if (unit.combining_class != 0) {
      for (; place != units_.data() && place[-1].combining_class > unit.combining_class; --place) {
        if (end_ - place > kLongestInsertion) {
          sorted_ = false;
          break;
        }
        place[0] = place[-1];
      }
    }
    *place = unit;
  }

  // Returns the normalized UTF-8. `composer` gives the pairs that compose, or is null.
  std::string_view Finish(const icu::Normalizer2* composer);

 private:
  static constexpr int kLongestInsertion = 8;

  void SortMarks();
  void Compose(const icu::Normalizer2& composer);

  Buffer<Unit, 64> units_;
  Buffer<char, 256> bytes_;
  Unit* end_ = units_.data();
  bool sorted_ = true;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_SEGMENT_H_
