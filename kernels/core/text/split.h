// Finds the tokens between runs of Unicode white space. Ill-formed bytes belong to tokens.
#ifndef KERNELS_CORE_TEXT_SPLIT_H_
#define KERNELS_CORE_TEXT_SPLIT_H_

#include <cstdint>
#include <limits>
#include <string_view>

#include "kernels/core/error.h"
#include "kernels/core/isa.h"
#include "kernels/core/text/scanner.h"

namespace ragged_ext::text {

template <class Split>
void CheckTokenCount(int64_t count) {
  if (count > std::numeric_limits<Split>::max()) {
    Fail("the input has ", count, " tokens, too many for int32 row splits: use int64");
  }
}

class WhitespaceSplitter {
 public:
  explicit WhitespaceSplitter(Isa isa = ActiveIsa());

  static bool CanCutBefore(int32_t code_point);

  int64_t Count(std::string_view text);

  // Writes the byte offsets of Count(text) tokens, with the text's first byte at `origin`.
  void Find(std::string_view text, int64_t* starts, int64_t* ends, size_t origin = 0);

 private:
  template <class Visit>
  void ForEachBlock(std::string_view text, const Visit& visit);

  Scanner scanner_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_SPLIT_H_
