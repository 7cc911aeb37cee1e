// Fuzzes the normalizer, its offset maps and the splitter against plain ICU, with every scanner.
#include <unicode/bytestream.h>
#include <unicode/edits.h>
#include <unicode/errorcode.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/core/text/joined_strings.h"
#include "kernels/core/text/normalize.h"
#include "kernels/core/text/normalize_parts.h"
#include "kernels/core/text/offset_map.h"
#include "kernels/core/text/split.h"
#include "kernels/core/text/utf8.h"
#include "tests/native/host_context.h"
#include "tests/native/text_expect.h"

namespace ragged_ext::text {
namespace {

using icu::Normalizer2;

std::string Utf8(UChar32 c) {
  std::string bytes;
  return icu::UnicodeString(c).toUTF8String(bytes);
}

std::string Apply(const Normalizer2& normalizer, std::string_view text,
                  icu::Edits* edits = nullptr) {
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  icu::ErrorCode status;
  normalizer.normalizeUTF8(0, icu::StringPiece(text.data(), text.size()), sink, edits, status);
  Expect(status.isSuccess(), "ICU normalizes", text);
  return result;
}

struct Reference {
  std::string Normalize(std::string_view text, icu::Edits* edits = nullptr) const {
    const std::string lowered =
        casing == Casing::kKeep ? "" : Lower(Apply(*composer, text), casing);
    if (casing != Casing::kKeep) text = lowered;
    if (!strip_accents) return Apply(*normalizer, text, edits);
    // Dropping a mark must not join the ill-formed bytes around it into a character.
    const std::string decomposed = Apply(*decomposer, text);
    std::string result, kept;
    for (size_t at = 0; at < decomposed.size();) {
      const size_t start = at;
      const UChar32 c = Next(decomposed, at);
      if (u_charType(c) != U_NON_SPACING_MARK) kept.append(decomposed, start, at - start);
      if (c == 0xFFFD || at == decomposed.size())
        result += Apply(*normalizer, std::exchange(kept, ""));
    }
    return result;
  }

  const Form& form() const { return Form::Get(name, strip_accents, casing); }

  std::string name;
  const Normalizer2* normalizer;
  const Normalizer2* decomposer;
  bool strip_accents;
  Casing casing = Casing::kKeep;
  const Normalizer2* composer = nullptr;  // Runs before lowercasing.
};

std::vector<Reference> References() {
  icu::ErrorCode status;
  const Normalizer2 *nfd = Normalizer2::getNFDInstance(status),
                    *nfkd = Normalizer2::getNFKDInstance(status);
  std::vector<Reference> references;
  for (const bool strip : {false, true}) {
    references.insert(references.end(),
                      {{"NFC", Normalizer2::getNFCInstance(status), nfd, strip},
                       {"NFD", nfd, nfd, strip},
                       {"NFKC", Normalizer2::getNFKCInstance(status), nfkd, strip},
                       {"NFKD", nfkd, nfkd, strip},
                       {"NFKC_CF", Normalizer2::getNFKCCasefoldInstance(status), nfkd, strip}});
  }
  Expect(status.isSuccess(), "ICU has its data", "");
  return references;
}

// Each casing with each form, stripping accents in every other one.
std::vector<Reference> LowercasingReferences(const std::vector<Reference>& plain) {
  std::vector<Reference> references;
  for (const Casing casing : {Casing::kLower, Casing::kLowerTurkic, Casing::kLowerLithuanian}) {
    for (size_t form = 0; form < 5; ++form) {
      Reference& reference = references.emplace_back(plain[form + references.size() % 2 * 5]);
      reference.casing = casing;
      reference.composer = plain[form < 2 ? 0 : 2].normalizer;
    }
  }
  return references;
}

// Sorts Unicode into kinds of character that behave alike, so that rare kinds are drawn often.
class Alphabet {
 public:
  explicit Alphabet(const std::vector<Reference>& references) {
    std::map<std::string, std::vector<UChar32>> kinds;
    const Normalizer2 &nfkc = *references[2].normalizer, &folder = *references[4].normalizer;
    for (UChar32 c = 0; c <= 0x10FFFF; ++c) {
      if (folder.isInert(c) && nfkc.isInert(c) && references[3].normalizer->isInert(c) &&
          u_charType(c) != U_NON_SPACING_MARK && !u_isUWhiteSpace(c)) {
        if (c % 1021 == 0 && !U_IS_SURROGATE(c)) kinds["inert"].push_back(c);
        continue;
      }
      std::string kind = {static_cast<char>(U8_LENGTH(c)), static_cast<char>(u_isUWhiteSpace(c)),
                          static_cast<char>(std::min<int>(nfkc.getCombiningClass(c), 2)),
                          u_charType(c) == U_NON_SPACING_MARK,
                          static_cast<char>(u_getIntPropertyValue(c, UCHAR_HANGUL_SYLLABLE_TYPE))};
      for (const Normalizer2* form : {references[0].normalizer, &nfkc, &folder}) {
        icu::UnicodeString parts;
        kind += form->hasBoundaryBefore(c) + 2 * form->hasBoundaryAfter(c) +
                4 * form->getDecomposition(c, parts);
      }
      kinds[kind].push_back(c);
    }
    for (auto& [kind, members] : kinds) kinds_.push_back(std::move(members));
    decomposer_ = references[3].normalizer;
    composer_ = references[0].normalizer;
  }

  std::string Text(Random& random) const {
    static const std::vector<std::string> kPieces = {"\x80",
                                                     "\xC3",
                                                     "\xE0\xA5",
                                                     "\xED\xA0\x80",
                                                     "\xF0\x9F",
                                                     "\xF0\x91\x84",
                                                     "\xC0\x81",
                                                     "\xE0\x8C\x81",
                                                     "\xF4\x90\x80\x80",
                                                     "\xFF",
                                                     std::string(1, '\0'),
                                                     " ",
                                                     "A",
                                                     "e",
                                                     "\x1F",
                                                     "I",
                                                     "J",
                                                     "Σ",
                                                     "Σ",
                                                     "Į",
                                                     "İ",
                                                     "'",
                                                     "\u0307",
                                                     "\u0301",
                                                     "\u0323",
                                                     "\u0334",
                                                     "\u0345",
                                                     "\u094D",
                                                     "\u00AD",
                                                     "\u1100\u1161"};
    std::string text;
    // Padding moves the rest across the edges of blocks and chunks.
    if (random.Below(4) == 0) text.assign(random.Below(80), 'x');
    if (random.Below(64) == 0) text.assign(kChunkBytes - random.Below(24), 'x');
    for (size_t count = random.Below(random.Below(8) == 0 ? 60 : 8); count > 0; --count) {
      const UChar32 c = random.Pick(kinds_[random.Below(kinds_.size())]);
      icu::UnicodeString parts(c);
      switch (random.Below(8)) {
        case 0:
        case 1:
          text += random.Pick(kPieces);
          continue;
        case 2:
          decomposer_->getDecomposition(c, parts);
          break;
        case 3:
          composer_->getRawDecomposition(c, parts);
          break;
      }
      if (random.Below(16) == 0) parts += icu::UnicodeString(parts);
      parts.toUTF8String(text);
    }
    if (random.Below(4) == 0) text.append(random.Below(80), 'y');
    return text;
  }

 private:
  std::vector<std::vector<UChar32>> kinds_;
  const Normalizer2 *decomposer_, *composer_;
};

void CheckOffsets(const Reference& reference, std::string_view text, std::string_view output,
                  const icu::Edits& edits, std::string_view map) {
  Alignment alignment;
  ReadMap(ExactBytes(map), alignment);
  std::vector<int32_t> offsets(output.size() + 2), down(offsets.size()), up(offsets.size());
  std::iota(offsets.begin(), offsets.end(), 0);
  alignment.Translate(Side::kTarget, Rounding::kDown, offsets.data(), offsets.size(), down.data());
  alignment.Translate(Side::kTarget, Rounding::kUp, offsets.data(), offsets.size(), up.data());
  Expect(up.back() == static_cast<int32_t>(text.size()), reference.name + " ends in step", text);

  // A sigma's lowercase depends on the pieces around it.
  const auto has_sigma = [&](const char* sigma) { return output.find(sigma) != output.npos; };
  if (reference.casing != Casing::kKeep && (has_sigma("σ") || has_sigma("ς"))) return;
  if (reference.casing == Casing::kKeep && !reference.strip_accents &&
      reference.name != "NFKC_CF") {
    icu::ErrorCode status;
    icu::Edits::Iterator changes = edits.getFineChangesIterator();
    for (const int32_t offset : offsets) {
      Expect(up[offset] == changes.sourceIndexFromDestinationIndex(offset, status),
             reference.name + " gives ICU's offsets",
             text.substr(text.size() < 400 ? 0 : std::max(0, down[offset] - 12)));
    }
  }
  // Wherever the map is exact between two characters, each side normalizes by itself.
  size_t source = 0, target = 0;
  for (size_t at = 0; at < output.size();) {
    Next(output, at);
    if (down[at] != up[at] || (at < output.size() && at - target < 40 && output[at] == 'x'))
      continue;
    Expect(reference.Normalize(text.substr(source, up[at] - source)) ==
               output.substr(target, at - target),
           reference.name + " maps pieces to their sources", text);
    source = up[at];
    target = at;
  }
}

void CheckText(const Reference& reference, const std::string& text, bool with_offsets) {
  const ExactBytes bytes(text);
  icu::Edits edits;
  const std::string expected = reference.Normalize(text, &edits);
  std::string map;
  for (const Isa isa : SupportedIsas()) {
    Normalizer normalizer(reference.form(), isa);
    const std::string what =
        reference.name + (reference.strip_accents ? " stripped, " : ", ") +
        Join("casing ", static_cast<int>(reference.casing), ", ", IsaName(isa));
    const auto check = [&](bool changed) {
      Expect(changed == (expected != text), what + ", says whether it changed", text);
      Expect(!changed || normalizer.output() == expected, what + ", equals ICU", text);
    };
    check(normalizer.Run<false>(bytes));
    const ExactBytes word(
        text + std::string(Normalizer::kWordBytes - std::min(text.size(), Normalizer::kWordBytes),
                           '\x81'));
    check(normalizer.Run<true>(std::string_view(word).substr(0, text.size()),
                               Normalizer::kWordBytes));
    if (expected == text) continue;
    if (isa == Isa::kScalar) map = normalizer.map();
    Expect(normalizer.map() == map, what + ", gives the same map", text);
  }
  if (with_offsets && expected != text) CheckOffsets(reference, text, expected, edits, map);
}

void CheckJoined(const Reference& reference, const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) all += text;
  if (all.size() > JoinedStrings::kMostBytes) return;
  const auto append = [&](int i, char* out) { return out + texts[i].copy(out, texts[i].size()); };
  for (const Isa isa : SupportedIsas()) {
    Normalizer normalizer(reference.form(), isa);
    JoinedStrings joined(isa);
    std::string_view result = joined.Join(texts.size(), append);
    if (normalizer.RunPadded(result)) result = normalizer.output();
    const bool is_split = joined.Split(ExactBytes(result), texts.size());
    Expect(is_split == (all.find(JoinedStrings::kSeparator) == all.npos), "splits again", all);
    const uint32_t* const starts = joined.starts();
    for (size_t i = 0; is_split && i < texts.size(); ++i) {
      Expect(
          result.substr(starts[i], starts[i + 1] - starts[i] - 1) == reference.Normalize(texts[i]),
          reference.name + " keeps joined strings apart", texts[i]);
    }
  }
}

void CheckParts(const Reference& reference, const std::vector<std::string>& texts,
                size_t part_bytes, int threads) {
  const Form& form = reference.form();
  const std::vector<ExactBytes> exact(texts.begin(), texts.end());
  testing::HostDevice device(CpuTarget(), threads);
  Parts parts(part_bytes);
  device.ParallelFor(texts.size(), [&](int64_t row) {
    parts.Add(row, exact[row], [&](UChar32 c) { return form.CanCutBefore(c); });
  });
  NormalizedParts normalized(device, form, parts, true, [](size_t) {});
  std::vector<std::string> outputs(texts.size());
  for (NormalizedParts::Text& text : normalized.texts()) {
    text.target = outputs[text.row].assign(text.size, '?').data();
  }
  normalized.Write();
  Normalizer whole(form);
  for (const NormalizedParts::Text& text : normalized.texts()) {
    const std::string& source = texts[text.row];
    Expect(outputs[text.row] == reference.Normalize(source), reference.name + " in parts", source);
    Expect(text.changed == whole.Run<true>(source), "parts say whether they changed", source);
    Expect(!text.changed || normalized.Map(text) == whole.map(), "parts give one map", source);
  }
  device.Release();
}

void CheckSplit(const std::string& text) {
  std::vector<int64_t> starts, ends;
  for (size_t at = 0; at < text.size();) {
    const int64_t start = at;
    if (u_isUWhiteSpace(Next(text, at))) continue;
    if (ends.empty() || ends.back() != start) {
      starts.push_back(start);
      ends.emplace_back();
    }
    ends.back() = at;
  }
  const ExactBytes bytes(text);
  for (const Isa isa : SupportedIsas()) {
    WhitespaceSplitter splitter(isa);
    std::vector<int64_t> found_starts(splitter.Count(bytes)), found_ends(found_starts.size());
    splitter.Find(bytes, found_starts.data(), found_ends.data());
    Expect(found_starts == starts && found_ends == ends, "splits at white space", text);
  }
}

// Each thread's first call races to build the tables, those of the rare planes included.
void CheckFirstUse(const std::vector<Reference>& references) {
  const std::string text = "A\u0301\u00A0\uFB01 \U0002F800\U000E0041\U0001D15E";
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (const Reference& reference : references) CheckText(reference, text, true);
      CheckSplit(text);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// Unassigned code points come only as samples, since they differ in nothing but their number.
void CheckEachCodePoint(const std::vector<Reference>& references) {
  std::string text;
  for (UChar32 c = 0; c <= 0x10FFFF; ++c) {
    const int8_t type = u_charType(c);
    const bool is_sample =
        c % 251 == 0 || u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
    const bool is_plain = type == U_UNASSIGNED || type == U_PRIVATE_USE_CHAR ||
                          u_hasBinaryProperty(c, UCHAR_UNIFIED_IDEOGRAPH);
    if (type != U_SURROGATE && (is_sample || !is_plain)) text += Utf8(c) + (c % 3 ? "" : "a");
  }
  for (const Reference& reference : references) CheckText(reference, text, false);
  CheckSplit(text);

  std::string with_marks;
  for (UChar32 c = 0x80; c <= 0x10FFFF; ++c) {
    if (references[2].normalizer->isInert(c)) continue;
    with_marks += "e" + Utf8(c) + "\u0345\u0323";
  }
  for (const Reference& reference : references) {
    if (!reference.strip_accents) CheckText(reference, with_marks, true);
  }
}

// With the marks that some languages' rules look for, and many hits of one byte.
std::string EachCapital() {
  std::string text(3 * kChunkBytes, 'I');
  for (UChar32 c = 0; c < 0x20000; ++c) {
    if (!(u_isUUppercase(c) || u_istitle(c))) continue;
    text += Utf8(c) + " " + Utf8(c) + "\u0307" + Utf8(c) + "\u0323\u0301";
  }
  return text;
}

// Runs that are too long for insertion sort, and segments with many starters.
void CheckLongRuns(const std::vector<Reference>& references) {
  for (const std::string piece : {"\u0301\u0323", "\u0345\u0334\u05B0", "\u0344\u0F73", "\u1161",
                                  "\u0301\u00AD\u0316", "\u0BBE\u0301\u0323", "\U0001611E"}) {
    std::string text = "a";
    for (int i = 0; i < 700; ++i) text += i % 100 == 99 ? "\u0BBE" : piece;
    for (const Reference& reference : references) CheckText(reference, text + "b", true);
  }
}

}  // namespace
}  // namespace ragged_ext::text

int main() {
  using namespace ragged_ext::text;
  const std::vector<Reference> references = References();
  CheckFirstUse(references);
  CheckEachCodePoint(references);
  CheckLongRuns(references);
  const std::vector<Reference> lowercasing = LowercasingReferences(references);
  const Alphabet alphabet(references);
  Random random(1);
  for (int round = Rounds(4000); round > 0; --round) {
    const std::string text = alphabet.Text(random);
    for (const Reference& reference : references) CheckText(reference, text, true);
    CheckSplit(text);
    CheckText(random.Pick(lowercasing), text, true);
    const Reference any = random.Pick(round % 2 ? references : lowercasing);
    const std::vector<std::string> texts = {text, alphabet.Text(random), "", alphabet.Text(random)};
    CheckJoined(any, texts);
    CheckParts(any, texts, 1 + random.Below(40), round % 16 ? 1 : 3);
  }
  for (const Reference& reference : lowercasing) CheckText(reference, EachCapital(), true);
}
