// BERT's cleaning, normalizing and splitting, as one table from characters to a vocabulary's
// symbols. A symbol is twice a letter's number, plus one where a word starts.
#ifndef KERNELS_CORE_TEXT_ALPHABET_H_
#define KERNELS_CORE_TEXT_ALPHABET_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernels/core/text/casing.h"
#include "kernels/core/text/form.h"

namespace ragged_ext::text {

using Symbol = uint32_t;
constexpr Symbol kStartsWord = 1;

class Alphabet {
 public:
  // What a character becomes: a symbol, with these flags above it.
  using Entry = uint32_t;
  static constexpr Entry kSymbolMask = (1u << 29) - 1;
  static constexpr Entry kEndsWord = 1u << 29;
  static constexpr Entry kDropped = 1u << 30;
  // In place of a symbol, the entry holds the index of an expansion.
  static constexpr Entry kExpands = 1u << 31;
  // The table has no answer: the character is beyond it, or may change places with its neighbours.
  static constexpr Entry kUncommon = ~0u;
  using Expansion = std::array<Entry, 3>;

  // Symbols 0 and 1 are never used. These two stand for characters that the vocabulary lacks.
  static constexpr Symbol kUnknownLetter = 2, kUnknownWord = 4 | kStartsWord;
  static constexpr UChar32 kTableSize = Roles::kLimit;

  // `text` has every character of the vocabulary.
  Alphabet(std::string_view text, bool lowercase, bool strip_accents);

  size_t symbol_count() const { return 2 * letters_.size() + kUnknownWord + 1; }
  const Entry* table() const { return table_.data(); }
  const Expansion& ExpansionOf(Entry entry) const { return expansions_[entry & kSymbolMask]; }

  // The entry of a character that is already normalized.
  Entry Find(UChar32 c) const;

  // A code point of a character's decomposition, and what becomes of it.
  struct Part {
    Entry entry;
    uint8_t combining_class;
  };
  // Replaces `parts` with those of the character. A control character has none.
  void Decompose(UChar32 c, std::vector<Part>& parts) const;

  // The first place from `at` on where no word can continue, or the text's end.
  size_t FindBreak(std::string_view text, size_t at) const;

 private:
  Entry MakeEntry(UChar32 c, std::vector<Part>& parts);

  const Casing casing_;
  const Form* const decomposer_;  // Null unless accents are stripped.
  std::unordered_map<UChar32, Symbol> letters_;
  std::vector<Entry> table_;
  std::vector<Expansion> expansions_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_ALPHABET_H_
