#include "kernels/core/text/alphabet.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "kernels/core/error.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {
namespace {

bool IsRemovedByCleaning(UChar32 c) {
  if (c == '\t' || c == '\n' || c == '\r') return false;
  return c == 0xFFFD || (U_GET_GC_MASK(c) & (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK)) != 0;
}

// Punctuation, ASCII's symbols and the ideographs that BERT lists are each a word.
bool StandsAlone(UChar32 c) {
  constexpr std::pair<UChar32, UChar32> kIdeographs[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  for (const auto& [first, last] : kIdeographs) {
    if (first <= c && c <= last) return true;
  }
  return (U_GET_GC_MASK(c) & (c < 0x80 ? U_GC_P_MASK | U_GC_S_MASK : U_GC_P_MASK)) != 0;
}

}  // namespace

Alphabet::Alphabet(std::string_view text, bool lowercase, bool strip_accents)
    : casing_(lowercase ? Casing::kLower : Casing::kKeep),
      decomposer_(strip_accents ? &Form::Get("NFD", false) : nullptr),
      table_(kTableSize) {
  std::vector<bool> used(UCHAR_MAX_VALUE + 1);
  for (size_t at = 0; at < text.size();) used[Next(text, at)] = true;
  // In this order a script's symbols are close together, which packs the trie tightly.
  for (UChar32 c = 0; c <= UCHAR_MAX_VALUE; ++c) {
    if (used[c]) letters_.emplace(c, symbol_count());
  }
  std::vector<Part> parts;
  for (UChar32 c = 0; c < kTableSize; ++c) table_[c] = MakeEntry(c, parts);
}

Alphabet::Entry Alphabet::Find(UChar32 c) const {
  if (u_isUWhiteSpace(c)) return kDropped | kEndsWord;
  const auto letter = letters_.find(c);
  const bool known = letter != letters_.end();
  if (StandsAlone(c)) return (known ? letter->second | kStartsWord : kUnknownWord) | kEndsWord;
  return known ? letter->second : kUnknownLetter;
}

void Alphabet::Decompose(UChar32 c, std::vector<Part>& parts) const {
  parts.clear();
  if (IsRemovedByCleaning(c)) return;
  const auto append = [&](UChar32 part, uint8_t combining_class) {
    if (decomposer_ != nullptr && IsAccent(part)) {
      parts.push_back({kDropped, combining_class});
    } else if (casing_ == Casing::kKeep || u_tolower(part) == part) {
      parts.push_back({Find(part), combining_class});
    } else {
      // BERT lowers each character by itself, so it never makes a final sigma.
      const std::string lowered = Lower(Utf8(part), casing_);
      for (size_t at = 0; at < lowered.size();) parts.push_back({Find(Next(lowered, at)), 0});
    }
  };
  if (decomposer_ == nullptr) return append(c, 0);
  decomposer_->ForEachUnit(c, [&](Unit unit) { append(unit.code_point, unit.combining_class); });
}

Alphabet::Entry Alphabet::MakeEntry(UChar32 c, std::vector<Part>& parts) {
  Decompose(c, parts);
  Expansion kept = {kDropped, kDropped, kDropped};
  size_t count = 0;
  for (const Part& part : parts) {
    if (part.entry == kDropped) continue;
    if (part.combining_class != 0) return kUncommon;
    // Buffers have room for one symbol a byte.
    if (count == std::min<size_t>(kept.size(), Utf8(c).size())) {
      Fail<std::logic_error>("code point ", c, " has too long a decomposition");
    }
    kept[count++] = part.entry;
  }
  if (count <= 1) return kept[0];
  expansions_.push_back(kept);
  return kExpands | (expansions_.size() - 1);
}

size_t Alphabet::FindBreak(std::string_view text, size_t at) const {
  while (at < text.size()) {
    const size_t start = at;
    const UChar32 c = Next(text, at);
    const Entry entry = c < kTableSize ? table_[c] : Find(c);
    if ((entry & (kExpands | kEndsWord)) == kEndsWord) return start;
  }
  return text.size();
}

}  // namespace ragged_ext::text
