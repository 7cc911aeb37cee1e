#include "kernels/core/text/alignment.h"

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

  // Each offset needs the first edit that ends after it. Neighbours tend to be close, so a run of
  // them narrows the range once, and then bisects it in step, with no branch on the data.
  constexpr int64_t kRun = 32;
  for (int64_t first = 0; first < count; first += kRun) {
    const int size = std::min(kRun, count - first);
    uint32_t clamped[kRun], lowest = UINT32_MAX, highest = 0;
    for (int i = 0; i < size; ++i) {
      clamped[i] = std::clamp<Offset>(offsets[first + i], 0, length);
      lowest = std::min(lowest, clamped[i]);
      highest = std::max(highest, clamped[i]);
    }
    uint32_t low = 0, high = 0;
    const auto step = [&](uint32_t& found, uint32_t half, uint32_t offset) {
      found += half & -uint32_t{edits[found + half - 1].end[in] <= offset};
    };
    for (uint32_t range = count_ + 1; range > 1; range -= range / 2) {
      step(low, range / 2, lowest);
      step(high, range / 2, highest);
    }
    uint32_t found[kRun];
    std::fill_n(found, kRun, low);
    for (uint32_t range = high - low + 1; range > 1; range -= range / 2) {
      for (int i = 0; i < size; ++i) step(found[i], range / 2, clamped[i]);
    }
    for (int i = 0; i < size; ++i) {
      const Edit& edit = edits[found[i]];
      const uint32_t before = edit.start[out] - (edit.start[in] - clamped[i]);
      const uint32_t inside = rounding == Rounding::kUp ? edit.end[out] : edit.start[out];
      const uint32_t is_inside = -uint32_t{clamped[i] > edit.start[in]};
      results[first + i] =
          offsets[first + i] < 0 ? 0 : (inside & is_inside) | (before & ~is_inside);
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
