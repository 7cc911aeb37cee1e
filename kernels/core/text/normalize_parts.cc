#include "kernels/core/text/normalize_parts.h"

#include "kernels/core/text/normalize.h"
#include "kernels/core/text/offset_map.h"

namespace ragged_ext::text {

NormalizedParts::NormalizedParts(Context& context, const Form& form, const Parts& parts,
                                 bool with_maps, const std::function<void(size_t)>& reserve)
    : context_(context), parts_(parts), results_(parts.size()) {
  // Most results fit their slots in one block, whose large pages are quick to fault in.
  std::vector<size_t> slots(parts.size() + 1);
  for (int64_t i = 0; i < parts.size(); ++i) slots[i + 1] = slots[i] + parts[i].text.size() * 9 / 8;
  char* const block = context.Scratch<char>(slots.back());
  parts.ForEachRange(context, [&](int64_t begin, int64_t end) {
    Normalizer normalizer(form);
    for (int64_t i = begin; i < end; ++i) {
      Result& result = results_[i];
      const std::string_view text = result.output = parts[i].text;
      result.changed = with_maps ? normalizer.Run<true>(text) : normalizer.Run<false>(text);
      result.kept_at_end = result.changed ? normalizer.kept_at_end() : text.size();
      if (!result.changed) continue;
      const std::string_view output = normalizer.output();
      if (output.size() <= slots[i + 1] - slots[i]) {
        result.output = {block + slots[i], output.copy(block + slots[i], output.size())};
      } else {
        reserve(output.size());
        result.output = result.overflow = output;
      }
      result.map = normalizer.map();
    }
  });
  for (int64_t i = 0; i < parts.size(); ++i) {
    if (parts[i].begin == 0) texts_.emplace_back(Text{parts[i].row}).first_part = i;
    Text& text = texts_.back();
    results_[i].text = texts_.size() - 1;
    results_[i].offset = text.size;
    text.size += results_[i].output.size();
    text.changed |= results_[i].changed;
    text.end_part = i + 1;
    CheckStringBytes(text.size, "a normalized string");
  }
}

void NormalizedParts::Write() const {
  parts_.ForEachRange(context_, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Result& result = results_[i];
      char* const target = texts_[result.text].target;
      if (target != nullptr) result.output.copy(target + result.offset, result.output.size());
    }
  });
}

std::string NormalizedParts::Map(const Text& text) const {
  size_t room = sizeof(MapHeader) + sizeof(kMapEnd);
  for (int64_t i = text.first_part; i < text.end_part; ++i) {
    room += results_[i].map.size() + kLongEditBytes;
  }
  std::string map(room, '\0');
  char* end = map.data() + sizeof(MapHeader);
  size_t kept = 0, source_bytes = 0;
  for (int64_t i = text.first_part; i < text.end_part; ++i) {
    const Result& result = results_[i];
    source_bytes += parts_[i].text.size();
    if (result.kept_at_end < parts_[i].text.size()) {
      end = CopyEdits(result.map, kept, end);
      kept = 0;
    }
    kept += result.kept_at_end;
  }
  map.resize(FinishMap(source_bytes, map.data(), end).size());
  return map;
}

}  // namespace ragged_ext::text
