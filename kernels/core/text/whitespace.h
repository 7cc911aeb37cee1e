// Finds the tokens between runs of Unicode white space. Ill-formed bytes belong to tokens.
#ifndef KERNELS_CORE_TEXT_WHITESPACE_H_
#define KERNELS_CORE_TEXT_WHITESPACE_H_

#include <cstdint>
#include <string_view>

#include "kernels/core/isa.h"
#include "kernels/core/text/scanner.h"

namespace ragged_ext::text {

class WhitespaceSplitter {
 public:
  explicit WhitespaceSplitter(Isa isa = ActiveIsa());

  int64_t Count(std::string_view text);

  // Writes the byte offsets of Count(text) tokens.
  void Find(std::string_view text, int64_t* starts, int64_t* ends);

 private:
  template <class Visit>
  void ForEachBlock(std::string_view text, const Visit& visit);

  Scanner scanner_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_WHITESPACE_H_
