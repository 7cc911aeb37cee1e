#include "kernels/core/text/form.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <iterator>
#include <new>
#include <stdexcept>

#include "kernels/core/error.h"
#include "kernels/core/text/hangul.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {
namespace {

using icu::Normalizer2;
using Instance = const Normalizer2* (*)(UErrorCode&);

struct Definition {
  std::string_view name;
  Instance normalizer;
  Instance decomposer;
  std::string_view before_lowering;
};

constexpr Definition kDefinitions[] = {
    {"NFC", Normalizer2::getNFCInstance, Normalizer2::getNFDInstance, "NFC"},
    {"NFD", Normalizer2::getNFDInstance, Normalizer2::getNFDInstance, "NFC"},
    {"NFKC", Normalizer2::getNFKCInstance, Normalizer2::getNFKDInstance, "NFKC"},
    {"NFKD", Normalizer2::getNFKDInstance, Normalizer2::getNFKDInstance, "NFKC"},
    {"NFKC_CF", Normalizer2::getNFKCCasefoldInstance, Normalizer2::getNFKDInstance, "NFKC"},
};

const Normalizer2* Load(Instance instance) {
  UErrorCode status = U_ZERO_ERROR;
  const Normalizer2* normalizer = instance(status);
  if (U_FAILURE(status)) {
    Fail<std::runtime_error>("ICU could not load its normalization data: ", u_errorName(status));
  }
  return normalizer;
}

template <class Visit>
void ForEachPart(const Normalizer2& normalizer, UChar32 c, const Visit& visit) {
  icu::UnicodeString parts;
  if (!normalizer.getDecomposition(c, parts)) return visit(c);
  const char16_t* units = parts.getBuffer();
  for (int32_t at = 0, size = parts.length(); at < size;) {
    UChar32 part;
    U16_NEXT(units, at, size, part);
    visit(part);
  }
}

}  // namespace

std::string UnicodeVersion() {
  UVersionInfo version;
  char text[U_MAX_VERSION_STRING_LENGTH];
  u_getUnicodeVersion(version);
  u_versionToString(version, text);
  return text;
}

const Form& Form::Get(std::string_view name, bool strip_accents, Casing casing) {
  // Never destroyed, since kernels may still run while the process exits.
  static struct {
    std::once_flag made;
    const Form* form;
  } slots[std::size(kDefinitions)][2][kCasings];

  for (const Definition& definition : kDefinitions) {
    if (definition.name != name) continue;
    auto& slot = slots[&definition - kDefinitions][strip_accents][static_cast<int>(casing)];
    std::call_once(slot.made, [&] {
      slot.form =
          new Form(Load(definition.normalizer), definition.normalizer != definition.decomposer,
                   strip_accents ? Load(definition.decomposer) : nullptr, casing,
                   casing == Casing::kKeep ? nullptr : &Get(definition.before_lowering, false));
    });
    return *slot.form;
  }
  Fail("unknown normalization form \"", name, "\"");
}

Form::Form(const Normalizer2* normalizer, bool composes, const Normalizer2* stripper, Casing casing,
           const Form* before_lowering)
    : normalizer_(normalizer),
      composes_(composes),
      stripper_(stripper),
      casing_(casing),
      before_lowering_(before_lowering),
      lowers_and_folds_(casing != Casing::kKeep &&
                        normalizer == Load(Normalizer2::getNFKCCasefoldInstance)) {
  common_ = MakeTable(0, Roles::kLimit);
  AssignRoles();
}

const Form::Table& Form::RarePlane(UChar32 c) const {
  const int plane = c / kPlaneSize;
  std::call_once(rare_made_[plane],
                 [&] { rare_[plane] = MakeTable(plane * kPlaneSize, kPlaneSize); });
  return rare_[plane];
}

Form::Table Form::MakeTable(UChar32 first, int count) const {
  // Most characters are inert, and calloc's untouched pages take no memory.
  Table table;
  table.characters.reset(static_cast<Character*>(std::calloc(count, sizeof(Character))));
  if (!table.characters) throw std::bad_alloc();
  Segment segment;
  for (UChar32 c = first; c < first + count; ++c) {
    if (!IsInert(c)) table.characters[c - first] = Describe(c, table.units, segment);
  }
  return table;
}

bool Form::IsInert(UChar32 c) const {
  if (stripper_ != nullptr && (IsAccent(c) || !stripper_->isInert(c))) return false;
  if (lowers_and_folds_ && (*before_lowering_)[c].flags != 0) return false;
  return normalizer_->isInert(c) && (casing_ == Casing::kKeep || u_tolower(c) == c);
}

std::string Form::Composed(UChar32 c) const {
  Segment segment;
  before_lowering_->AppendDecomposition(c, segment);
  return std::string(segment.Finish(before_lowering_->composer()));
}

bool Form::IsFinalSigma(std::string_view text, size_t begin, size_t end) const {
  // The nearest letter on each side decides. Apostrophes, marks and the like are passed over.
  const auto meets_cased = [&](size_t at, bool forward) {
    while (forward ? at < text.size() : at > 0) {
      const UChar32 c = forward ? NextOrNegative(text, at) : PreviousOrNegative(text, at);
      if (c < 0) break;
      UChar32 nearest = -1;
      before_lowering_->ForEachUnit(c, [&](Unit unit) {
        if (u_hasBinaryProperty(unit.code_point, UCHAR_CASE_IGNORABLE)) return;
        if (!forward || nearest < 0) nearest = unit.code_point;
      });
      if (nearest >= 0) return u_hasBinaryProperty(nearest, UCHAR_CASED) != 0;
    }
    return false;
  };
  return meets_cased(begin, false) && !meets_cased(end, true);
}

bool Form::CanCutBefore(UChar32 c) const {
  if ((*this)[c].Is(Character::kJoins)) return false;
  // A sigma must find there what it finds at the end of a text.
  return casing_ == Casing::kKeep ||
         !((*before_lowering_)[c].Is(Character::kDecomposes) ||
           u_hasBinaryProperty(c, UCHAR_CASE_IGNORABLE) || u_hasBinaryProperty(c, UCHAR_CASED));
}

Unit Form::MakeUnit(UChar32 c) const {
  UErrorCode status = U_ZERO_ERROR;
  const bool combines_back = composes_ && !normalizer_->hasBoundaryBefore(c) &&
                             normalizer_->quickCheck(icu::UnicodeString(c), status) == UNORM_MAYBE;
  return {static_cast<uint32_t>(c), combines_back, normalizer_->getCombiningClass(c)};
}

void Form::Decompose(UChar32 c, std::vector<Unit>& units) const {
  const auto append = [&](UChar32 kept) {
    ForEachPart(*normalizer_, kept, [&](UChar32 part) { units.push_back(MakeUnit(part)); });
  };
  const auto strip = [&](UChar32 letter) {
    if (stripper_ == nullptr) return append(letter);
    ForEachPart(*stripper_, letter, [&](UChar32 part) {
      if (!IsAccent(part)) append(part);
    });
  };
  if (casing_ == Casing::kKeep) return strip(c);
  const std::string lowered = Lower(Composed(c), casing_);
  for (size_t at = 0; at < lowered.size();) strip(Next(lowered, at));
}

Character Form::Describe(UChar32 c, std::vector<Unit>& units, Segment& segment) const {
  Character character = {};
  const auto flag_if = [&](bool condition, unsigned flag) {
    if (condition) character.flags |= flag;
  };

  const size_t first = units.size();
  Decompose(c, units);
  const size_t count = units.size() - first;
  segment.Clear();
  for (size_t i = first; i < units.size(); ++i) segment.Append(units[i]);
  const std::string_view result = segment.Finish(composer());
  flag_if(result != Utf8(c), Character::kChanges);
  if (casing_ != Casing::kKeep && character.Is(Character::kChanges)) {
    flag_if(Composed(c) == Utf8(kCapitalSigma), Character::kSigma);
    flag_if(DependsOnMarks(casing_), Character::kOpen);
  }

  if (count == 0) {
    character.flags |= Character::kJoins | Character::kOpen;
  } else if (stripper_ != nullptr || casing_ != Casing::kKeep) {
    UChar32 last = 0;
    for (size_t at = 0; at < result.size();) last = Next(result, at);
    flag_if(!normalizer_->hasBoundaryBefore(units[first].code_point), Character::kJoins);
    flag_if(!normalizer_->hasBoundaryAfter(last), Character::kOpen);
    if (lowers_and_folds_) {
      character.flags |= (*before_lowering_)[c].flags & (Character::kJoins | Character::kOpen);
    }
  } else {
    // ICU's segments, so that offset maps agree with its edits. Nothing sorts before class 1.
    flag_if(!normalizer_->hasBoundaryBefore(c), Character::kJoins);
    flag_if(!normalizer_->hasBoundaryAfter(c) && (composes_ || units.back().combining_class > 1),
            Character::kOpen);
    const auto starts_character = [](char byte) { return !U8_IS_TRAIL(byte); };
    // ICU also takes the following marks into an edit that it has to recompose.
    const size_t composed = count - std::count_if(result.begin(), result.end(), starts_character);
    flag_if(character.Is(Character::kChanges) && composed > 0, Character::kOpen);
  }

  if (count == 1 && units[first].code_point == c) {
    const Unit unit = units[first];
    units.pop_back();
    character.combining_class = unit.combining_class;
    flag_if(unit.combines_back, Character::kCombinesBack);
    flag_if(!unit.combines_back && unit.combining_class != 0, Character::kPlainMark);
  } else {
    character.flags |= Character::kDecomposes;
    character.first_unit = first;
    character.unit_count = count;
  }

  if (character.Is(Character::kChanges) && (count == 0 || !character.Is(Character::kJoins)) &&
      !character.Is(Character::kSigma) && result.size() <= sizeof(character.replacement)) {
    character.flags |= Character::kReplaceable;
    character.replacement_size = result.copy(character.replacement, result.size());
  }
  return character;
}

void Form::AssignRoles() {
  const auto mark_prefix = [&](UChar32 c) {
    char bytes[U8_MAX_LENGTH] = {};
    Encode(c, bytes);
    may_join_[static_cast<uint8_t>(bytes[0]) | static_cast<uint8_t>(bytes[1]) << 8] = true;
  };
  for (UChar32 c = Roles::kLimit; c <= UCHAR_MAX_VALUE; c += 0x1000) mark_prefix(c);

  std::vector<UChar32> firsts, seconds;
  for (UChar32 c = 0; c < Roles::kLimit; ++c) {
    const Character& character = common_.characters[c];
    if (character.flags == 0) continue;
    if (character.Is(Character::kJoins)) mark_prefix(c);
    const bool is_second =
        character.Is(Character::kCombinesBack) && !hangul::kVowels.Has(c) && !hangul::kTails.Has(c);
    if (is_second) seconds.push_back(c);
    // Vowel signs, such as Bengali's, are frequent but compose with few characters.
    if (character.Is(Character::kPlainMark) || (is_second && character.combining_class == 0)) {
      roles_.Set(c, Role::kFollower);
    } else if (character.Is(Character::kChanges | Character::kJoins)) {
      roles_.Set(c, Role::kAlways);
    } else if (character.Is(Character::kOpen)) {
      firsts.push_back(c);
    }
  }
  for (const UChar32 first : firsts) {
    if (AddCompositions(first, seconds)) roles_.Set(first, Role::kContext);
  }
  roles_.Finish();
}

// Returns whether `first` composes with a vowel sign.
bool Form::AddCompositions(UChar32 first, const std::vector<UChar32>& seconds) {
  bool takes_vowel_sign = false;
  for (const UChar32 second : seconds) {
    const UChar32 composite = normalizer_->composePair(first, second);
    if (composite < 0) continue;
    takes_vowel_sign |= (*this)[second].combining_class == 0;
    if ((*this)[composite].Is(Character::kChanges)) continue;
    Composition& pair = compositions_[Slot(first, second)];
    pair.first = first;
    pair.second = second;
    pair.composite = composite;
    pair.size = Encode(composite, pair.bytes) - pair.bytes;
  }
  return takes_vowel_sign;
}

}  // namespace ragged_ext::text
