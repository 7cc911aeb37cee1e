#include "kernels/core/text/offsets.h"

#include <algorithm>

#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {

template <class Offset>
void Alignment::Translate(Side from, Rounding rounding, const Offset* offsets, int64_t count,
                          Offset* results) const {
  const int in = static_cast<int>(from), out = 1 - in;
  const Edit* const edits = edits_.data();
  const Offset length = edits[count_].start[in];
  if (count_ == 0) {
    for (int64_t i = 0; i < count; ++i) results[i] = std::clamp<Offset>(offsets[i], 0, length);
    return;
  }

  // The first edit that ends after `offset`, among `range` edits. It has no branch on the data.
  const auto bisect = [in](const Edit* edit, size_t range, uint32_t offset) {
    for (; range > 1; range -= range / 2) {
      const Edit* const later = edit + range / 2;
      edit = later[-1].end[in] <= offset ? later : edit;
    }
    return edit;
  };
  const auto clamp = [length](Offset offset) -> uint32_t {
    return std::clamp<Offset>(offset, 0, length);
  };

  constexpr int64_t kRun = 16, kManyEdits = 32;
  const int64_t run = count_ < kManyEdits ? count : kRun;
  for (int64_t first = 0; first < count; first += run) {
    const int64_t last = std::min(count, first + run);
    const Edit *low = edits, *high = edits + count_;
    if (count_ >= kManyEdits) {
      // Neighbouring offsets tend to be close, so a run of them narrows the search once.
      Offset lowest = offsets[first], highest = lowest;
      for (int64_t i = first; i < last; ++i) {
        lowest = std::min(lowest, offsets[i]);
        highest = std::max(highest, offsets[i]);
      }
      low = bisect(edits, count_ + 1, clamp(lowest));
      high = bisect(edits, count_ + 1, clamp(highest));
    }
    for (int64_t i = first; i < last; ++i) {
      const uint32_t offset = clamp(offsets[i]);
      const Edit& edit = *bisect(low, high - low + 1, offset);
      uint32_t result = edit.start[out] - (edit.start[in] - offset);
      if (offset > edit.start[in])
        result = rounding == Rounding::kUp ? edit.end[out] : edit.start[out];
      results[i] = offsets[i] < 0 ? 0 : result;
    }
  }
}

template void Alignment::Translate(Side, Rounding, const int32_t*, int64_t, int32_t*) const;
template void Alignment::Translate(Side, Rounding, const int64_t*, int64_t, int64_t*) const;

void AlignCharacters(std::string_view text, Alignment& alignment) {
  CheckStringBytes(text.size(), "is too long: it");
  const auto is_lead = [](char byte) { return static_cast<uint8_t>(byte) >= 0xC0; };
  const size_t leads = std::count_if(text.begin(), text.end(), is_lead);
  Alignment::Writer writer = alignment.Start(leads);
  for (size_t at = 0; leads > 0 && at < text.size();) {
    const size_t start = at;
    Next(text, at);
    if (at - start > 1) writer.Add(start - writer.source(), at - start, 1);
  }
  writer.Finish(text.size() - writer.source());
}

}  // namespace ragged_ext::text
