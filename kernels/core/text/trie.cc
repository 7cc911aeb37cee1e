#include "kernels/core/text/trie.h"

#include <algorithm>
#include <deque>

#include "kernels/core/error.h"

namespace ragged_ext::text {

// Adds the nodes breadth first, since a node's failure depends on those of shallower nodes.
class Trie::Builder {
 public:
  Builder(Trie& trie, size_t symbol_count)
      : nodes_(trie.nodes_), links_(trie.links_), symbol_count_(symbol_count) {
    // This is the match of every node at first: one symbol that no token covers.
    links_.push_back({0, 1, 0, 0});
    Extend(symbol_count);
    for (size_t node = 0; node < symbol_count; ++node) Occupy(node);
  }

  void Add(std::vector<Key>& keys) {
    queue_.push_back({0, 0, keys.data(), keys.data() + keys.size()});
    for (; !queue_.empty(); queue_.pop_front()) AddChildren(queue_.front());
    nodes_.shrink_to_fit();
  }

 private:
  // A node, with the keys that go on below it.
  struct Branch {
    uint32_t node, depth;
    Key *begin, *end;
  };

  void AddChildren(const Branch branch) {
    const uint32_t depth = branch.depth;
    // Among the keys with the same next symbol, those that end there come first.
    const auto rank = [depth](const Key& key) {
      return uint64_t{key.symbols[depth]} << 1 | (key.length > depth + 1);
    };
    std::sort(branch.begin, branch.end,
              [&](const Key& a, const Key& b) { return rank(a) < rank(b); });
    children_.clear();
    for (const Key* key = branch.begin; key != branch.end; ++key) {
      if (children_.empty() || children_.back() != key->symbols[depth]) {
        children_.push_back(key->symbols[depth]);
      }
    }
    const uint32_t base = depth == 0 ? 0 : Place();
    nodes_[branch.node].base = base;

    Key* key = branch.begin;
    for (const Symbol symbol : children_) {
      const auto is_below = [&] { return key != branch.end && key->symbols[depth] == symbol; };
      int32_t id = -1;
      for (; is_below() && key->length == depth + 1; ++key) id = std::max(id, key->id);
      Key* const longer = key;
      while (is_below()) ++key;
      if (longer != key) queue_.push_back({base + symbol, depth + 1, longer, key});

      Node& child = nodes_[base + symbol];
      if (depth > 0) child.parent = branch.node;
      if (id >= 0) {
        child.match = Single(id, depth + 1);
      } else if (depth > 0) {
        SetFailure(child, symbol);
      }
    }
  }

  // A node that is no token settles what its parent does, and more until the symbol can follow.
  void SetFailure(Node& child, Symbol symbol) {
    child.match = nodes_[child.parent].match;
    uint32_t rest = nodes_[child.parent].failure;
    for (; rest != 0 && nodes_[nodes_[rest].base + symbol].parent != rest;
         rest = nodes_[rest].failure) {
      child.match = Concatenate(child.match, nodes_[rest].match);
    }
    child.failure = nodes_[rest].base + symbol;
  }

  Match Single(int32_t id, uint32_t length) {
    if (length <= kLengthMask && id <= INT32_MAX >> kLengthBits) return id << kLengthBits | length;
    return Store({id, length, 1, 0});
  }

  Link Unpack(Match match) const {
    if (match < 0) return links_[~match];
    return {match >> kLengthBits, static_cast<uint32_t>(match & kLengthMask), 1, 0};
  }

  Match Store(const Link& link) {
    links_.push_back(link);
    return ~static_cast<Match>(Checked(links_.size() - 1));
  }

  Match Concatenate(Match first, Match second) {
    const Link head = Unpack(first), tail = Unpack(second);
    if (head.count == 0 || tail.count == 0) return Store({0, head.length + tail.length, 0, 0});
    reversed_.assign(1, tail);
    while (reversed_.back().count > 1) reversed_.push_back(links_[reversed_.back().previous]);
    Match list = first < 0 ? first : Store(head);
    for (auto link = reversed_.rbegin(); link != reversed_.rend(); ++link) {
      list = Store({link->id, head.length + link->length, head.count + link->count,
                    static_cast<uint32_t>(~list)});
    }
    return list;
  }

  // Takes a free node for each of the children, and returns their base. It tries 64 bases at a
  // time, and only near the end of the array, which bounds the search.
  uint32_t Place() {
    constexpr size_t kSearched = 1 << 14;
    while (occupied_[first_open_word_] == ~uint64_t{0}) ++first_open_word_;
    first_open_word_ = std::max(first_open_word_, (end_ - std::min(end_, kSearched)) / 64);
    for (size_t base = std::max<size_t>(64 * first_open_word_, children_[0]) - children_[0];;
         base += 64) {
      uint64_t fits = ~uint64_t{0};
      for (size_t i = 0; i < children_.size() && fits != 0; ++i) {
        const size_t word = (base + children_[i]) / 64, bit = (base + children_[i]) % 64;
        fits &= ~(occupied_[word] >> bit | occupied_[word + 1] << 1 << (63 - bit));
      }
      if (fits == 0) continue;
      base += __builtin_ctzll(fits);
      Extend(base + children_.back() + 1);
      for (const Symbol symbol : children_) Occupy(base + symbol);
      return base;
    }
  }

  // Any base plus any symbol stays inside the arrays.
  void Extend(size_t end) {
    if (end <= end_) return;
    end_ = end;
    nodes_.resize(Checked(end + symbol_count_));
    occupied_.resize(nodes_.size() / 64 + 4);
  }

  void Occupy(size_t node) { occupied_[node / 64] |= uint64_t{1} << node % 64; }

  static size_t Checked(size_t size) {
    if (size > INT32_MAX) Fail("the vocabulary is too large");
    return size;
  }

  std::vector<Node>& nodes_;
  std::vector<Link>& links_;
  const size_t symbol_count_;
  std::vector<uint64_t> occupied_;
  size_t first_open_word_ = 0, end_ = 0;
  std::deque<Branch> queue_;
  std::vector<Symbol> children_;
  std::vector<Link> reversed_;
};

Trie::Trie(std::vector<Key> keys, size_t symbol_count) { Builder(*this, symbol_count).Add(keys); }

// Where tokens end is too random to predict, so a step has no branch.
[[gnu::always_inline]] inline void Trie::Step(const Node* nodes, Lane& lane) {
  const size_t index = lane.node, symbol = *lane.next;
  const Node node = nodes[index];
  const size_t child = node.base + symbol;
  Match* out = lane.out;
  *out = node.match;
  // The root has every symbol, so failing to it takes the symbol in the same step.
  size_t target = node.failure;
  const Symbol *next = lane.next, *const after = next + 1;
#if defined(__x86_64__)
  // Compilers make branches of these moves, or twice the instructions of the masks below.
  asm("test %[target], %[target]; cmovz %[symbol], %[target]; cmovz %[after], %[next];"
      "cmp %k[index], %[parent]; cmove %[child], %[target]; cmove %[after], %[next];"
      "cmovne %[further], %[out]"
      : [target] "+&r"(target), [next] "+&r"(next), [out] "+&r"(out)
      : [symbol] "r"(symbol), [after] "r"(after), [index] "r"(index), [child] "r"(child),
        [parent] "m"(nodes[child].parent), [further] "r"(out + 1)
      : "cc");
#else
  const size_t fails = nodes[child].parent != index, restarts = target == 0;
  target = child ^ ((child ^ (target | (symbol & -restarts))) & -fails);
  next = after - (fails & ~restarts);
  out += fails;
#endif
  lane.node = target, lane.next = next, lane.out = out;
}

// Steps every lane until one reaches its end.
template <size_t kCount>
void Trie::Walk(Lane* lanes) const {
  const Node* const nodes = nodes_.data();
  for (;;) {
    std::ptrdiff_t steps = PTRDIFF_MAX;
    for (size_t i = 0; i < kCount; ++i) steps = std::min(steps, lanes[i].end - lanes[i].next);
    if (steps == 0) return;
    for (; steps > 0; --steps) {
#pragma GCC unroll 16
      for (size_t i = 0; i < kCount; ++i) Step(nodes, lanes[i]);
      // This keeps the lanes in their array. There are too few registers for them.
      if constexpr (kCount > 1) asm volatile("" ::: "memory");
    }
  }
}

void Trie::FindMatches(const Symbol* symbols, size_t count, Match* matches) const {
  Lane lanes[kLanes];
  Match* firsts[kLanes];
  size_t used = 0;
  for (size_t begin = 0; begin < count; ++used) {
    size_t end = std::max(begin + 1, count * (used + 1) / kLanes);
    while (end < count && !(symbols[end] & kStartsWord)) ++end;
    firsts[used] = matches + begin + used;
    lanes[used] = {symbols + begin + 1, symbols + end, firsts[used], symbols[begin]};
    begin = end;
  }
  if (used == kLanes) Walk<kLanes>(lanes);
  for (size_t i = 0; i < used; ++i) {
    Lane& lane = lanes[i];
    Walk<1>(&lane);
    for (; lane.node != 0; lane.node = nodes_[lane.node].failure) {
      *lane.out++ = nodes_[lane.node].match;
    }
    matches = i == 0 ? lane.out : std::copy(firsts[i], lane.out, matches);
  }
}

}  // namespace ragged_ext::text
