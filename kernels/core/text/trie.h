// Greedy longest matching in linear time, after Song and others, "Fast WordPiece Tokenization"
// (2021). A word's first symbol differs from the others, so whole words and suffixes share one
// root, and any run of words can be matched as a single sequence.
#ifndef KERNELS_CORE_TEXT_TRIE_H_
#define KERNELS_CORE_TEXT_TRIE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/core/text/alphabet.h"

namespace ragged_ext::text {

// The tokens that are settled when the walk cannot go on from a node. Usually that is one token,
// held as its id and its length in symbols. A negative match is the complement of a link's index.
using Match = int32_t;
constexpr int kLengthBits = 8;
constexpr Match kLengthMask = (1 << kLengthBits) - 1;

class Trie {
 public:
  // A token, as a range of some array of symbols.
  struct Key {
    const Symbol* symbols;
    uint32_t length;
    int32_t id;
  };

  // The last token of a list. Lists share their beginnings, so they take linear space.
  struct Link {
    int32_t id;
    uint32_t length;    // Of the whole list, in symbols.
    uint32_t count;     // The list's tokens, or 0 if it has a symbol that no token covers.
    uint32_t previous;  // The link before this one, if count is above 1.
  };

  // Matches need room for one element a symbol, and this many more.
  static constexpr size_t kLanes = 8;

  // Of equal keys, the one with the highest id counts. No key is empty.
  Trie(std::vector<Key> keys, size_t symbol_count);

  // Writes matches that cover the symbols in order. The first symbol must start a word.
  void FindMatches(const Symbol* symbols, size_t count, Match* matches) const;

  const Link& LinkOf(Match match) const { return links_[~match]; }
  const Link& Before(const Link& link) const { return links_[link.previous]; }
  uint32_t Length(Match match) const {
    return match >= 0 ? match & kLengthMask : LinkOf(match).length;
  }

 private:
  class Builder;

  // A double array. Node 0 is the root, and the child of the root for a symbol has its number.
  struct alignas(16) Node {
    uint32_t base = 0;      // A child's index is this plus its symbol,
    uint32_t parent = ~0u;  // if this field there leads back.
    uint32_t failure = 0;   // The node for the symbols that `match` leaves over.
    Match match = ~0;
  };

  // One of several walks, over different words, that take turns to hide the cache's latency.
  struct Lane {
    const Symbol *next, *end;
    Match* out;
    size_t node;
  };
  static void Step(const Node* nodes, Lane& lane);
  template <size_t kCount>
  void Walk(Lane* lanes) const;

  std::vector<Node> nodes_;
  std::vector<Link> links_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_TRIE_H_
