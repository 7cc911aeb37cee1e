// The text engine: a scan skips what is already normalized, and the form's tables mend the rest.
#ifndef KERNELS_CORE_TEXT_NORMALIZER_H_
#define KERNELS_CORE_TEXT_NORMALIZER_H_

#include <cstddef>
#include <string_view>

#include "kernels/core/isa.h"
#include "kernels/core/text/buffer.h"
#include "kernels/core/text/form.h"
#include "kernels/core/text/scanner.h"
#include "kernels/core/text/segment.h"

namespace ragged_ext::text {

// Normalizes one string after another, on one thread. Ill-formed bytes pass through.
class Normalizer {
 public:
  // The bytes that may be read from the start of output() and map(), whatever their sizes.
  static constexpr size_t kReadable = 64;

  explicit Normalizer(const Form& form, Isa isa = ActiveIsa())
      : form_(form), scan_(ScannerFor(isa)) {}

  // Returns whether the text changed.
  template <bool kWithMap>
  bool Run(std::string_view text);

  // The last run's result, if the text changed.
  std::string_view output() const { return output_; }
  // The last run's offset map, if it was asked for.
  std::string_view map() const { return map_; }

 private:
  // A piece of the text that later characters cannot affect.
  struct Piece {
    size_t begin, end;
    std::string_view replacement;  // Has null data if the piece stays as it is.
  };

  template <bool kWithMap>
  class Writer;

  template <bool kWithMap>
  bool Rewrite(std::string_view text, Hits found);
  Piece Resolve(std::string_view text, size_t settled, size_t hit);
  bool ComposeWhole(std::string_view text, Piece& piece);
  void NormalizeSegment(std::string_view text, Piece& piece);

  const Form& form_;
  const Scanner scan_;
  std::string_view output_, map_;
  char composite_[Segment::kPadding] = {};
  Hits hits_[kChunkBlocks];
  Segment segment_;
  Buffer<char, 8192> output_buffer_;
  Buffer<char, 2048> map_buffer_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_NORMALIZER_H_
