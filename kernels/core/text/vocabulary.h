// A WordPiece vocabulary, with the structures that look its tokens up.
#ifndef KERNELS_CORE_TEXT_VOCABULARY_H_
#define KERNELS_CORE_TEXT_VOCABULARY_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "kernels/core/text/alphabet.h"
#include "kernels/core/text/trie.h"

namespace ragged_ext::text {

struct WordPieceOptions {
  auto Fields() const {
    return std::tie(lowercase, strip_accents, unknown_id, suffix_indicator, max_chars_per_word);
  }
  bool operator==(const WordPieceOptions& other) const { return Fields() == other.Fields(); }

  bool lowercase, strip_accents;
  int64_t unknown_id;
  std::string suffix_indicator;
  int64_t max_chars_per_word;
};

// It never changes, so threads may share it.
class Vocabulary {
 public:
  // No UTF-8 has this byte.
  static constexpr char kSeparator = '\xFF';

  // `joined` has the tokens in the order of their ids, with kSeparator between them.
  Vocabulary(std::string_view joined, const WordPieceOptions& options);
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;

  std::string_view joined() const { return joined_; }
  const WordPieceOptions& options() const { return options_; }
  const std::vector<std::string_view>& tokens() const { return tokens_; }
  const Alphabet& alphabet() const { return alphabet_; }
  const Trie& trie() const { return trie_; }

  bool IsSuffix(std::string_view token) const {
    return token.substr(0, options_.suffix_indicator.size()) == options_.suffix_indicator;
  }

 private:
  std::vector<std::string_view> SplitTokens() const;
  Trie MakeTrie() const;

  const std::string joined_;
  const WordPieceOptions options_;
  const std::vector<std::string_view> tokens_;
  const Alphabet alphabet_;
  const Trie trie_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_VOCABULARY_H_
