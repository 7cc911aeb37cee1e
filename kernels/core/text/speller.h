// Spells raw text in an alphabet's symbols.
#ifndef KERNELS_CORE_TEXT_SPELLER_H_
#define KERNELS_CORE_TEXT_SPELLER_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/core/isa.h"
#include "kernels/core/text/alphabet.h"

namespace ragged_ext::text {

// Symbols, each with the bytes of the text that it came from if offsets were asked for.
struct Spelling {
  // Each array needs room for one element a byte of text, and this many more.
  static constexpr size_t kPadding = 64;

  Symbol* symbols;
  uint32_t *starts, *ends;
  size_t size = 0;
  Symbol next_flag = kStartsWord;  // Or 0 inside a word.
};

class Speller {
 public:
  Speller(const Alphabet& alphabet, Isa isa) : alphabet_(alphabet), isa_(isa) {}

  // Appends the words of the text from `begin` on. An ill-formed sequence is an unknown letter.
  template <bool kWithOffsets>
  void Append(std::string_view text, size_t begin, Spelling& spelling);

 private:
  // Each of these returns how far it has read.
  template <bool kWithOffsets>
  size_t AppendEach(std::string_view text, size_t at, size_t stop, Spelling& spelling);
  template <bool kWithOffsets>
  size_t AppendUncommon(std::string_view text, size_t at, Spelling& spelling);

  // Where the dropped marks that come right before `at` begin.
  size_t SkipMarksBackward(std::string_view text, size_t at);

  struct Mark {
    Alphabet::Part part;
    bool starts_character;
  };
  struct Span {
    uint32_t start, end;
  };

  const Alphabet& alphabet_;
  const Isa isa_;
  size_t floor_ = 0;  // No mark before this place is left to sort.
  std::vector<Alphabet::Part> parts_;
  std::vector<Mark> marks_;
  std::vector<Span> spans_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_SPELLER_H_
