// Turns strings into WordPiece tokens, and ids back into strings.
#ifndef KERNELS_CORE_TEXT_WORDPIECE_H_
#define KERNELS_CORE_TEXT_WORDPIECE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "kernels/core/context.h"
#include "kernels/core/isa.h"
#include "kernels/core/text/vocabulary.h"

namespace ragged_ext::text {

// The tokens of a batch of strings. Their number is known only at the end, so they wait here until
// the caller has allocated the result.
class Tokenization {
 public:
  Tokenization(Context& context, const Vocabulary& vocabulary, const std::string_view* texts,
               int64_t rows, bool with_offsets, Isa isa = ActiveIsa());

  int64_t size() const { return tasks_.back().first_token; }

  // Writes rows + 1 splits, and size() of the others. `starts` and `ends` are null without offsets.
  template <class Split>
  void Write(Split* splits, int32_t* ids, int64_t* starts, int64_t* ends) const;

 private:
  // The text from a place between two words up to where the next task begins.
  struct Task {
    int64_t row;
    size_t byte;
    int64_t first_token = 0;
    size_t count = 0;
    // All the ids, then all the starts and all the ends if there are offsets.
    std::unique_ptr<uint32_t[]> tokens = nullptr;
  };
  template <bool kWithOffsets>
  class Worker;

  void Divide(const Alphabet& alphabet, const std::string_view* texts, int64_t rows);

  Context& context_;
  std::vector<Task> tasks_;  // The last one is empty.
  uint32_t* row_ends_;       // Counted from the first token of the task in which the row ends.
};

// Joins the tokens into words with a space between them. Returns the size, and writes the bytes
// unless `out` is null. `row` is for errors.
template <class Id>
size_t Detokenize(const Vocabulary& vocabulary, const Id* ids, int64_t count, int64_t row,
                  char* out);

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_WORDPIECE_H_
