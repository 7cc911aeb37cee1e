// What a normalization form does to each code point, read from ICU on first use.
#ifndef KERNELS_CORE_TEXT_FORM_H_
#define KERNELS_CORE_TEXT_FORM_H_

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <bitset>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/text/casing.h"
#include "kernels/core/text/scanner.h"
#include "kernels/core/text/segment.h"

namespace ragged_ext::text {

// The version of the linked ICU's data, such as "15.0".
std::string UnicodeVersion();

// Whether stripping accents drops it.
inline bool IsAccent(UChar32 c) { return u_charType(c) == U_NON_SPACING_MARK; }

// All zeros for a character that the form neither changes nor combines.
struct alignas(16) Character {
  enum Flag : uint8_t {
    kJoins = 1,  // It may interact with the character before it,
    kOpen = 2,   // or with the one after it.
    kCombinesBack = 4,
    kDecomposes = 8,
    kChanges = 16,      // It changes even when it stands alone,
    kReplaceable = 32,  // into `replacement`, whatever comes before it.
    kPlainMark = 64,    // It only has to be in order.
    kSigma = 128,       // Its lowercase depends on whether it ends a word.
  };

  bool Is(unsigned mask) const { return (flags & mask) != 0; }
  bool IsDropped() const { return Is(kDecomposes) && unit_count == 0; }

  char replacement[9];
  uint8_t replacement_size;
  uint8_t combining_class;
  uint8_t flags;
  uint32_t first_unit : 24;
  uint32_t unit_count : 8;
};

// Two characters that compose into one which the form leaves alone.
struct Composition {
  uint32_t first, second;
  uint32_t composite : 24;
  uint32_t size : 8;
  char bytes[4];
};

class Form {
 public:
  // `name` is NFC, NFD, NFKC, NFKD or NFKC_CF. Safe to call from any thread.
  static const Form& Get(std::string_view name, bool strip_accents, Casing casing = Casing::kKeep);

  Casing casing() const { return casing_; }

  // Folding makes a letter of the mark U+0345, so marks are then put in order before that.
  bool lowers_and_folds() const { return lowers_and_folds_; }

  // Null for a form that only decomposes.
  const icu::Normalizer2* composer() const { return composes_ ? normalizer_ : nullptr; }

  // Its hits include every place where text can change. Its ASCII hits are the capitals to fold.
  const Roles& roles() const { return roles_; }

  const Character& operator[](UChar32 c) const {
    if (__builtin_expect(c < Roles::kLimit, true)) return common_.characters[c];
    return RarePlane(c).characters[c % kPlaneSize];
  }

  // False if the two bytes start no character that joins, which is usual.
  bool MayJoin(const char* bytes) const {
    uint16_t prefix;
    std::memcpy(&prefix, bytes, sizeof(prefix));
    return may_join_[prefix];
  }

  // Null unless `first` starts a segment and the two compose. It leaves out Hangul.
  const Composition* FindComposition(uint32_t first, uint32_t second) const {
    const Composition& slot = compositions_[Slot(first, second)];
    return slot.second != 0 ? &slot : nullptr;
  }

  // Visits the decomposition of what the character becomes when it stands alone.
  template <class Visit>
  void ForEachUnit(UChar32 c, const Visit& visit) const {
    const Character& character = (*this)[c];
    if (!character.Is(Character::kDecomposes)) {
      return visit(Unit{static_cast<uint32_t>(c), character.Is(Character::kCombinesBack),
                        character.combining_class});
    }
    const std::vector<Unit>& units = (c < Roles::kLimit ? common_ : RarePlane(c)).units;
    for (int i = 0; i < character.unit_count; ++i) visit(units[character.first_unit + i]);
  }

  void AppendDecomposition(UChar32 c, Segment& segment) const {
    ForEachUnit(c, [&](Unit unit) { segment.Append(unit); });
  }

  // NFC or NFKC, which text goes through before it is lowered. Null if the form keeps case.
  const Form* before_lowering() const { return before_lowering_; }

  // Whether the sigma from `begin` to `end` of the text ends a word, and is not all of it.
  bool IsFinalSigma(std::string_view text, size_t begin, size_t end) const;

  // Whether the text before this character, and the text from it on, normalize by themselves.
  bool CanCutBefore(UChar32 c) const;

 private:
  static constexpr int kPlaneSize = 0x10000, kPlanes = 17;
  static constexpr int kSlotBits = 13;  // Unicode has about a thousand pairs.

  struct Table {
    struct Free {
      void operator()(void* memory) const { std::free(memory); }
    };
    std::unique_ptr<Character[], Free> characters;
    std::vector<Unit> units;
  };

  Form(const icu::Normalizer2* normalizer, bool composes, const icu::Normalizer2* stripper,
       Casing casing, const Form* before_lowering);

  // The place of the pair in the hash table, or the empty one where it would go.
  size_t Slot(uint32_t first, uint32_t second) const {
    size_t slot = (first * 0x9E3779B1 + second * 0x85EBCA77) >> (32 - kSlotBits);
    for (;; slot = (slot + 1) % std::size(compositions_)) {
      const Composition& pair = compositions_[slot];
      if ((pair.first == first && pair.second == second) || pair.second == 0) return slot;
    }
  }

  const Table& RarePlane(UChar32 c) const;
  Table MakeTable(UChar32 first, int count) const;
  Character Describe(UChar32 c, std::vector<Unit>& units, Segment& segment) const;
  bool IsInert(UChar32 c) const;
  std::string Composed(UChar32 c) const;
  void Decompose(UChar32 c, std::vector<Unit>& units) const;
  Unit MakeUnit(UChar32 c) const;
  void AssignRoles();
  bool AddCompositions(UChar32 first, const std::vector<UChar32>& seconds);

  const icu::Normalizer2* normalizer_;
  bool composes_;
  const icu::Normalizer2* stripper_;  // Decomposes before accents are dropped, or is null.
  Casing casing_;
  const Form* before_lowering_;
  bool lowers_and_folds_;
  Table common_;
  Roles roles_;
  std::bitset<0x10000> may_join_;
  Composition compositions_[1 << kSlotBits] = {};
  mutable Table rare_[kPlanes];
  mutable std::once_flag rare_made_[kPlanes];
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_FORM_H_
