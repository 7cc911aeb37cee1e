#include "kernels/core/text/segment.h"

#include <algorithm>

#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {

std::string_view Segment::Finish(const icu::Normalizer2* composer) {
  if (!sorted_) SortMarks();
  if (composer != nullptr) Compose(*composer);
  char* out = bytes_.Room(bytes_.data(), (end_ - units_.data()) * U8_MAX_LENGTH);
  for (const Unit* unit = units_.data(); unit != end_; ++unit) out = Encode(unit->code_point, out);
  return {bytes_.data(), static_cast<size_t>(out - bytes_.data())};
}

void Segment::SortMarks() {
  const auto is_starter = [](Unit unit) { return unit.combining_class == 0; };
  for (Unit* marks = units_.data(); marks != end_;) {
    Unit* starter = std::find_if(marks, end_, is_starter);
    std::stable_sort(marks, starter,
                     [](Unit a, Unit b) { return a.combining_class < b.combining_class; });
    marks = std::find_if_not(starter, end_, is_starter);
  }
}

void Segment::Compose(const icu::Normalizer2& composer) {
  Unit* kept = units_.data();
  Unit* starter = nullptr;
  for (const Unit* next = kept; next != end_; ++next) {
    const Unit unit = *next;
    if (unit.combines_back && starter != nullptr &&
        (kept - 1 == starter || kept[-1].combining_class < unit.combining_class)) {
      const UChar32 composite = composer.composePair(starter->code_point, unit.code_point);
      if (composite >= 0) {
        starter->code_point = composite;
        continue;
      }
    }
    if (unit.combining_class == 0) starter = kept;
    *kept++ = unit;
  }
  end_ = kept;
}

}  // namespace ragged_ext::text
