// The text engine: a scan skips what is already normalized, and the form's tables mend the rest.
#ifndef KERNELS_CORE_TEXT_NORMALIZE_H_
#define KERNELS_CORE_TEXT_NORMALIZE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/core/isa.h"
#include "kernels/core/text/buffer.h"
#include "kernels/core/text/form.h"
#include "kernels/core/text/scanner.h"
#include "kernels/core/text/segment.h"

namespace ragged_ext::text {

// How far the source has been copied, and where the output and the map end.
struct Cursor {
  const char* copied;
  char* output;
  char* map;
};

// Normalizes one string after another, on one thread. Ill-formed bytes pass through.
class Normalizer {
 public:
  // The bytes that may be read from the start of output() and map(), whatever their sizes.
  static constexpr size_t kReadable = 64;

  explicit Normalizer(const Form& form, Isa isa = ActiveIsa())
      : form_(form), scanner_(form.roles(), isa) {}

  // Words are copied in one step where this much may be read from their start.
  static constexpr size_t kWordBytes = 23;

  // Returns whether the text changed. `readable` bytes may be read from its start, if that is more.
  template <bool kWithMap>
  bool Run(std::string_view text, size_t readable = 0) {
    const Hits found = scanner_.Scan(text, 0);
    if ((found.ascii | found.wide) == 0 && text.size() <= kChunkBytes) return false;
    return Rewrite<kWithMap>(text, readable, found);
  }

  // The zeros after the working copy of the source, which spare the loops their bounds checks.
  static constexpr size_t kPadding = 64;

  // As Run without a map, for text that has those zeros after it and so needs no copy.
  bool RunPadded(std::string_view text) {
    return Rewrite<false>(text, kAlreadyPadded, scanner_.Scan(text, 0));
  }

  // The last run's result, if the text changed.
  std::string_view output() const { return output_; }
  // The last run's offset map, if it was asked for and the text changed.
  std::string_view map() const { return map_; }
  // The source's bytes after that map's last edit.
  size_t kept_at_end() const { return kept_at_end_; }

 private:
  static constexpr size_t kAlreadyPadded = SIZE_MAX;

  // A piece of the source that no other character can affect.
  struct Piece {
    const char *begin, *end;
    std::string_view replacement;  // Has null data if the piece stays as it is.
  };

  template <bool kWithMap>
  bool Rewrite(std::string_view text, size_t readable, Hits found);
  template <bool kWithMap>
  void RewriteChunk(const char* chunk, size_t blocks);
  template <bool kWithMap>
  bool Finish(std::string_view text, bool padded, bool has_capitals);
  template <bool kWithMap>
  const char* RewriteSegment(const char* hit);
  void MakeRoom(size_t output_bytes, size_t map_bytes);
  Piece Resolve(const char* hit);
  uint64_t MarkSpecialCapitals(std::string_view text, size_t chunk);
  void LowerWithMarks(const char* begin, const char* end);

  const Form& form_;
  std::string_view source_, output_, map_;
  size_t kept_at_end_ = 0;
  Cursor cursor_ = {};
  const char* settled_ = nullptr;    // The end of the last segment that stayed as it was.
  const char* chunk_end_ = nullptr;  // There is room for short replacements up to here.
  Scanner scanner_;
  Segment segment_;
  Buffer<char, 4096> source_buffer_;
  Buffer<char, 16384> output_buffer_;
  Buffer<char, 8192> map_buffer_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_NORMALIZE_H_
