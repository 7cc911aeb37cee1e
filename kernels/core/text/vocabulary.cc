#include "kernels/core/text/vocabulary.h"

#include <algorithm>
#include <utility>

#include "kernels/core/error.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {

Vocabulary::Vocabulary(std::string_view joined, const WordPieceOptions& options)
    : joined_(joined),
      options_(options),
      tokens_(SplitTokens()),
      alphabet_(joined, options.lowercase, options.strip_accents),
      trie_(MakeTrie()) {}

// It checks all that the other members rely on.
std::vector<std::string_view> Vocabulary::SplitTokens() const {
  CheckStringBytes(joined_.size(), "the vocabulary");
  std::vector<std::string_view> tokens;
  for (size_t begin = 0; begin <= joined_.size(); begin += tokens.back().size() + 1) {
    tokens.push_back(joined().substr(begin, joined_.find(kSeparator, begin) - begin));
    if (!IsWellFormed(tokens.back())) Fail("token ", tokens.size() - 1, " is not UTF-8");
  }
  if (static_cast<uint64_t>(options_.unknown_id) >= tokens.size()) {
    Fail("unknown_id is ", options_.unknown_id, ", but there are ", tokens.size(), " tokens");
  }
  if (!IsWellFormed(options_.suffix_indicator)) Fail("suffix_indicator is not UTF-8");
  if (options_.max_chars_per_word < 1) {
    Fail("max_chars_per_word must be at least 1, but is ", options_.max_chars_per_word);
  }
  return tokens;
}

Trie Vocabulary::MakeTrie() const {
  // Keys point into it, so it must not grow. A token can give two keys.
  std::vector<Symbol> symbols;
  symbols.reserve(2 * joined_.size());
  // Most ideographs may be unknown, and this makes them as quick as any word.
  std::vector<Trie::Key> keys = {
      {&Alphabet::kUnknownWord, 1, static_cast<int32_t>(options_.unknown_id)}};

  const auto add = [&](std::string_view text, Symbol flag, int32_t id) {
    const size_t first = symbols.size();
    Alphabet::Entry flags = 0;
    for (size_t at = 0; at < text.size();) {
      const Alphabet::Entry entry = alphabet_.Find(Next(text, at));
      symbols.push_back(entry & Alphabet::kSymbolMask);
      flags |= entry;
    }
    // No word has white space, or punctuation beside anything else.
    const uint32_t length = symbols.size() - first;
    const bool can_match = !(flags & Alphabet::kDropped) &&
                           (!(flags & Alphabet::kEndsWord) || (length == 1 && flag != 0));
    if (length == 0 || !can_match) return;
    symbols[first] |= flag;
    keys.push_back({&symbols[first], length, id});
  };
  for (size_t id = 0; id < tokens_.size(); ++id) {
    add(tokens_[id], kStartsWord, id);
    if (IsSuffix(tokens_[id])) add(tokens_[id].substr(options_.suffix_indicator.size()), 0, id);
  }
  return Trie(std::move(keys), alphabet_.symbol_count());
}

}  // namespace ragged_ext::text
