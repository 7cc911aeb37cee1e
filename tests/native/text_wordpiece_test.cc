// Fuzzes the tokenizer against a plain one, with random vocabularies and every instruction set.
#include <unicode/errorcode.h>
#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/core/text/utf8.h"
#include "kernels/core/text/wordpiece.h"
#include "tests/native/host_context.h"
#include "tests/native/text_expect.h"

namespace ragged_ext::text {
namespace {

// A token's id, start and end.
using Token = std::tuple<int32_t, int64_t, int64_t>;

struct Letter {
  std::string bytes;
  int64_t start, end;
};
using Word = std::vector<Letter>;

icu::UnicodeString Normalize(UChar32 c, const WordPieceOptions& options) {
  icu::ErrorCode status;
  icu::UnicodeString parts(c), kept;
  if (options.strip_accents) icu::Normalizer2::getNFDInstance(status)->getDecomposition(c, parts);
  for (int32_t at = 0; at < parts.length(); at = parts.moveIndex32(at, 1)) {
    icu::UnicodeString part(parts.char32At(at));
    if (options.strip_accents && u_charType(part.char32At(0)) == U_NON_SPACING_MARK) continue;
    kept += options.lowercase ? part.toLower(icu::Locale::getRoot()) : part;
  }
  return kept;
}

std::vector<Word> SplitWords(std::string_view text, const WordPieceOptions& options) {
  std::vector<Word> words(1);
  for (size_t at = 0; at < text.size();) {
    const int64_t start = at;
    const UChar32 raw = NextOrNegative(text, at);
    const int64_t end = at;
    if (raw < 0) words.back().push_back({"\xFF", start, end});
    const bool is_control = U_GET_GC_MASK(raw) & (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK);
    if (raw < 0 || raw == 0xFFFD || (is_control && raw != '\n')) continue;
    const icu::UnicodeString parts = Normalize(raw, options);
    for (int32_t i = 0; i < parts.length(); i = parts.moveIndex32(i, 1)) {
      const UChar32 c = parts.char32At(i);
      const bool is_space = u_isUWhiteSpace(c);
      const bool is_alone = u_ispunct(c) || c == '=' || u_hasBinaryProperty(c, UCHAR_IDEOGRAPHIC);
      if (is_space || is_alone) words.emplace_back();
      if (!is_space) words.back().push_back({Utf8(c), start, end});
      if (is_alone) words.emplace_back();
    }
  }
  return words;
}

std::vector<Token> Reference(std::string_view text, const std::map<std::string, int32_t>& ids,
                             const WordPieceOptions& options) {
  std::vector<Token> tokens;
  for (const Word& word : SplitWords(text, options)) {
    const size_t before = tokens.size();
    bool known = static_cast<int64_t>(word.size()) <= options.max_chars_per_word;
    for (size_t first = 0; known && first < word.size();) {
      std::string piece = first > 0 ? options.suffix_indicator : "";
      size_t stop = first;
      Token longest;
      for (size_t last = first; last < word.size(); ++last) {
        const auto found = ids.find(piece += word[last].bytes);
        if (found == ids.end()) continue;
        longest = {found->second, word[first].start, word[last].end};
        stop = last + 1;
      }
      tokens.push_back(longest);
      known = stop > first;
      first = stop;
    }
    if (known) continue;
    tokens.resize(before);
    tokens.emplace_back(options.unknown_id, word.front().start, word.back().end);
  }
  return tokens;
}

void Check(const std::vector<std::string>& tokens, const WordPieceOptions& options,
           const std::vector<std::string>& texts) {
  std::string joined;
  std::map<std::string, int32_t> ids;
  for (size_t id = 0; id < tokens.size(); ++id) {
    joined += (id > 0 ? "\xFF" : "") + tokens[id];
    ids[tokens[id]] = id;
  }
  const Vocabulary vocabulary(joined, options);
  const std::vector<ExactBytes> copies(texts.begin(), texts.end());
  const std::vector<std::string_view> views(copies.begin(), copies.end());
  std::vector<std::vector<Token>> expected;
  for (const std::string& text : texts) expected.push_back(Reference(text, ids, options));

  for (const Isa isa : SupportedIsas()) {
    for (const bool with_offsets : {false, true}) {
      testing::HostDevice threads(Target::kBaseline, 3);
      const Tokenization found(threads, vocabulary, views.data(), views.size(), with_offsets, isa);
      std::vector<int64_t> splits(texts.size() + 1), starts(found.size()), ends(found.size());
      std::vector<int32_t> found_ids(found.size());
      found.Write(splits.data(), found_ids.data(), with_offsets ? starts.data() : nullptr,
                  ends.data());
      for (size_t row = 0; row < texts.size(); ++row) {
        Expect(splits[row + 1] - splits[row] == static_cast<int64_t>(expected[row].size()),
               "has as many tokens", texts[row]);
        int64_t at = splits[row];
        for (const auto& [id, start, end] : expected[row]) {
          Expect(found_ids[at] == id, "gives the same ids", texts[row]);
          Expect(!with_offsets || (starts[at] == start && ends[at] == end),
                 "gives the same offsets", texts[row]);
          ++at;
        }
      }
      threads.Release();
    }
  }
}

// Few letters make long matches, and failures that settle several tokens.
void CheckRandom(Random& random) {
  static const std::vector<std::string> kLetters = {"a",      "b",      "é",      "я",
                                                    "\u1112", "\u1161", "\u11AB", "\U00010428"};
  static const std::vector<std::string> kOthers = {"A",          "É",
                                                   "Я",          "İ",
                                                   "Σ",          "한",
                                                   "하",         "\U00010400",
                                                   "#",          "!",
                                                   "≠",          "中",
                                                   "豈",         "\U00020000",
                                                   "\U0002F800", "\U00050000",
                                                   "\n",         "\u3000",
                                                   "\u0301",     "\u00AD",
                                                   "\uFFFD",     "\U000E0100",
                                                   "\U000F0000", std::string(1, '\0'),
                                                   "\x80",       "\xC3",
                                                   "\xE0\xA5",   "\xED\xA0\x80",
                                                   "\xC0\x81",   "\xE0\x8C\x81",
                                                   "\xF0\x9F",   "\xF4\x90\x80\x80",
                                                   "\xFF",       std::string(70, '\x80')};
  const size_t letters = 2 + random.Below(kLetters.size() - 1);
  const WordPieceOptions options = {random.Below(2) == 0, random.Below(2) == 0, 0,
                                    random.Pick(std::vector<std::string>{"##", "##", "", "b"}),
                                    random.Pick(std::vector<int64_t>{3, 12, 100})};
  std::vector<std::string> tokens = {"[UNK]", "", "!", "#", "中", "\U00020000", "a b", "i"};
  for (size_t i = 0; i < 2 * letters; ++i) {
    if (random.Below(8) > 0)
      tokens.push_back((i % 2 ? options.suffix_indicator : "") + kLetters[i / 2]);
  }
  for (size_t count = random.Below(60); count > 0; --count) {
    std::string& token = tokens.emplace_back(random.Below(2) ? options.suffix_indicator : "");
    for (size_t size = 1 + random.Below(7); size > 0; --size)
      token += kLetters[random.Below(letters)];
  }

  std::vector<std::string> texts(random.Below(100));
  for (std::string& text : texts) {
    const size_t rarity = random.Pick(std::vector<size_t>{2, 8, 200});
    // Some texts are shared among several tasks.
    for (size_t size = random.Below(random.Below(150) == 0 ? 30000 : 150); size > 0; --size) {
      text += random.Below(rarity) == 0 ? random.Pick(kOthers)
              : random.Below(7) == 0    ? " "
                                        : kLetters[random.Below(letters)];
    }
  }
  Check(tokens, options, texts);
}

// Tokens too long to pack into a match, and a word that is longer than a task.
void CheckLongTokens() {
  const std::string run(300, 'a');
  Check({"[UNK]", "a", "##a", "##b", run + "b", "##" + run + run + "b", "c" + run},
        {false, false, 0, "##", 1000},
        {run, run + "b", run + "ab", "a" + run + run + "b", "c" + run + "a", run + "d",
         "a " + std::string(50000, 'a') + " a"});
}

}  // namespace
}  // namespace ragged_ext::text

int main() {
  ragged_ext::text::CheckLongTokens();
  Random random(1);
  for (int round = Rounds(24); round > 0; --round) ragged_ext::text::CheckRandom(random);
}
