#include "kernels/core/text/wordpiece.h"

#include <algorithm>
#include <atomic>

#include "kernels/core/error.h"
#include "kernels/core/text/buffer.h"
#include "kernels/core/text/speller.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {

// Runs one task after another on one thread. Each takes three passes that stay in the cache: text
// to symbols, symbols to matches, and matches to tokens.
template <bool kWithOffsets>
class Tokenization::Worker {
 public:
  Worker(const Vocabulary& vocabulary, const std::string_view* texts, uint32_t* row_ends, Isa isa)
      : vocabulary_(vocabulary),
        texts_(texts),
        row_ends_(row_ends),
        speller_(vocabulary.alphabet(), isa) {}

  void Run(Task& task, const Task& next) {
    size_t room = next.byte - task.byte + Spelling::kPadding;
    for (int64_t row = task.row; row < next.row; ++row) room += texts_[row].size();
    uint32_t* const memory = buffer_.Room(buffer_.data(), room * (kWithOffsets ? 7 : 3));
    const auto array = [&](int index) { return memory + index * room; };
    Match* const matches = reinterpret_cast<Match*>(array(1));
    spelling_ = {array(0), nullptr, nullptr};
    ids_ = array(2);
    if constexpr (kWithOffsets) {
      spelling_.starts = array(3), spelling_.ends = array(4);
      starts_ = array(5), ends_ = array(6);
    }

    // Until the tokens are known, a row's end counts symbols.
    size_t begin = task.byte;
    for (int64_t row = task.row; row < next.row; ++row, begin = 0) {
      speller_.Append<kWithOffsets>(texts_[row], begin, spelling_);
      row_ends_[row] = spelling_.size;
    }
    if (next.byte > 0) {
      speller_.Append<kWithOffsets>(texts_[next.row].substr(0, next.byte), begin, spelling_);
    }
    spelling_.symbols[spelling_.size] = kStartsWord;
    vocabulary_.trie().FindMatches(spelling_.symbols, spelling_.size, matches);

    Progress progress = {matches, 0, 0};
    for (int64_t row = task.row; row < next.row; ++row) {
      row_ends_[row] = AppendTokens(progress, row_ends_[row]);
    }
    task.count = AppendTokens(progress, spelling_.size);
    task.tokens.reset(new uint32_t[task.count * (kWithOffsets ? 3 : 1)]);
    uint32_t* const offsets = std::copy_n(ids_, task.count, task.tokens.get());
    if constexpr (kWithOffsets) {
      std::copy_n(ends_, task.count, std::copy_n(starts_, task.count, offsets));
    }
  }

 private:
  struct Progress {
    const Match* match;
    size_t symbol, token;
  };

  void Set(size_t token, int32_t id, size_t first_symbol, size_t end_symbol) {
    ids_[token] = id;
    if constexpr (kWithOffsets) {
      starts_[token] = spelling_.starts[first_symbol];
      ends_[token] = spelling_.ends[end_symbol - 1];
    }
  }

  // Goes on up to the symbol `stop`, and returns the number of tokens so far.
  size_t AppendTokens(Progress& progress, size_t stop) {
    const Trie& trie = vocabulary_.trie();
    const Symbol* const symbols = spelling_.symbols;
    const size_t longest_word = vocabulary_.options().max_chars_per_word;
    auto [match, symbol, token] = progress;
    size_t word_symbol = symbol, word_token = token;
    while (symbol < stop) {
      // Masks, since a branch on where words start would often be mispredicted.
      const size_t starts_word = -size_t{symbols[symbol] & kStartsWord};
      word_symbol = std::max(word_symbol, symbol & starts_word);
      word_token = std::max(word_token, token & starts_word);
      const size_t first = symbol;
      bool known = true;
      if (const Match found = *match++; __builtin_expect(found >= 0, true)) {
        symbol += found & kLengthMask;
        Set(token++, found >> kLengthBits, first, symbol);
      } else {
        const Trie::Link* link = &trie.LinkOf(found);
        const size_t count = link->count;
        symbol += link->length;
        known = count > 0;
        for (size_t i = count; i > 1; --i) {
          const Trie::Link& before = trie.Before(*link);
          Set(token + i - 1, link->id, first + before.length, first + link->length);
          link = &before;
        }
        Set(token, link->id, first, first + link->length);
        token += count;
      }
      if (__builtin_expect(!known || symbol - word_symbol > longest_word, false)) {
        while (!(symbols[symbol] & kStartsWord)) symbol += trie.Length(*match++);
        token = word_token;
        Set(token++, vocabulary_.options().unknown_id, word_symbol, symbol);
      }
    }
    progress = {match, symbol, token};
    return token;
  }

  const Vocabulary& vocabulary_;
  const std::string_view* const texts_;
  uint32_t* const row_ends_;
  Speller speller_;
  Spelling spelling_ = {};
  uint32_t *ids_ = nullptr, *starts_ = nullptr, *ends_ = nullptr;
  Buffer<uint32_t, 1024> buffer_;
};

Tokenization::Tokenization(Context& context, const Vocabulary& vocabulary,
                           const std::string_view* texts, int64_t rows, bool with_offsets, Isa isa)
    : context_(context), row_ends_(context.Scratch<uint32_t>(rows)) {
  Divide(vocabulary.alphabet(), texts, rows);
  const int64_t count = tasks_.size() - 1;
  std::atomic<int64_t> next{0};
  const auto work = [&](auto&& worker) {
    for (int64_t i; (i = next++) < count;) worker.Run(tasks_[i], tasks_[i + 1]);
  };
  context.ParallelFor(std::min<int64_t>(count, context.Threads()), [&](int64_t) {
    if (with_offsets) return work(Worker<true>(vocabulary, texts, row_ends_, isa));
    work(Worker<false>(vocabulary, texts, row_ends_, isa));
  });
  for (int64_t i = 0; i < count; ++i) {
    tasks_[i + 1].first_token = tasks_[i].first_token + tasks_[i].count;
  }
}

// Tasks have about equal bytes plus rows, so a long string is shared out too.
void Tokenization::Divide(const Alphabet& alphabet, const std::string_view* texts, int64_t rows) {
  constexpr size_t kTaskSize = 16 << 10, kRowSize = 8;
  tasks_.push_back({0, 0});
  size_t taken = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const std::string_view text = texts[row];
    CheckStringBytes(text.size(), "a string");
    size_t at = 0;
    while (taken + (text.size() - at) > kTaskSize) {
      const size_t cut = alphabet.FindBreak(text, at + (kTaskSize - taken));
      if (cut == text.size()) break;
      tasks_.push_back({row, at = cut});
      taken = 0;
    }
    taken += text.size() - at + kRowSize;
    if (taken >= kTaskSize && row + 1 < rows) {
      tasks_.push_back({row + 1, 0});
      taken = 0;
    }
  }
  tasks_.push_back({rows, 0});
}

template <class Split>
void Tokenization::Write(Split* splits, int32_t* ids, int64_t* starts, int64_t* ends) const {
  splits[0] = 0;
  // Copying is quick, so a thread is only worth waking for many tasks.
  const int64_t count = tasks_.size() - 1, group = starts == nullptr ? 64 : 8;
  context_.ParallelFor((count + group - 1) / group, [&](int64_t index) {
    for (int64_t i = index * group; i < std::min(count, (index + 1) * group); ++i) {
      const Task& task = tasks_[i];
      for (int64_t row = task.row; row < tasks_[i + 1].row; ++row) {
        splits[row + 1] = task.first_token + row_ends_[row];
      }
      const uint32_t* const tokens = task.tokens.get();
      std::copy_n(tokens, task.count, ids + task.first_token);
      if (starts == nullptr) continue;
      std::copy_n(tokens + task.count, task.count, starts + task.first_token);
      std::copy_n(tokens + 2 * task.count, task.count, ends + task.first_token);
    }
  });
}

template void Tokenization::Write(int32_t*, int32_t*, int64_t*, int64_t*) const;
template void Tokenization::Write(int64_t*, int32_t*, int64_t*, int64_t*) const;

template <class Id>
size_t Detokenize(const Vocabulary& vocabulary, const Id* ids, int64_t count, int64_t row,
                  char* out) {
  const std::vector<std::string_view>& tokens = vocabulary.tokens();
  size_t size = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (static_cast<uint64_t>(ids[i]) >= tokens.size()) {
      Fail("row ", row, " of ids has the id ", ids[i], ", but the vocabulary has ", tokens.size(),
           " tokens");
    }
    std::string_view token = tokens[ids[i]];
    if (i > 0 && vocabulary.IsSuffix(token)) {
      token.remove_prefix(vocabulary.options().suffix_indicator.size());
    } else if (i > 0) {
      if (out != nullptr) out[size] = ' ';
      ++size;
    }
    if (out != nullptr) token.copy(out + size, token.size());
    size += token.size();
  }
  return size;
}

template size_t Detokenize(const Vocabulary&, const int32_t*, int64_t, int64_t, char*);
template size_t Detokenize(const Vocabulary&, const int64_t*, int64_t, int64_t, char*);

}  // namespace ragged_ext::text
