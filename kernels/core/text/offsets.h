// How offsets in a source correspond to offsets in a target made from it by replacing pieces.
#ifndef KERNELS_CORE_TEXT_OFFSETS_H_
#define KERNELS_CORE_TEXT_OFFSETS_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/core/text/buffer.h"

namespace ragged_ext::text {

enum class Side { kSource, kTarget };

// Where an offset inside a replaced piece goes: to the start or to the end of its counterpart.
enum class Rounding { kDown, kUp };

class Alignment {
  // A replaced piece, indexed by Side.
  struct Edit {
    uint32_t start[2];
    uint32_t end[2];
  };

 public:
  class Writer {
   public:
    void Add(uint64_t kept, uint64_t removed, uint64_t added) {
      next_->start[0] = source_ += kept;
      next_->start[1] = target_ += kept;
      next_->end[0] = source_ += removed;
      next_->end[1] = target_ += added;
      ++next_;
    }

    // Both lengths must then be within kMaxStringBytes.
    void Finish(uint64_t kept) {
      owner_.count_ = next_ - owner_.edits_.data();
      Add(kept, 1, 1);
    }

    uint64_t source() const { return source_; }
    uint64_t target() const { return target_; }

   private:
    friend class Alignment;
    Writer(Alignment& owner, Edit* next) : owner_(owner), next_(next) {}

    Alignment& owner_;
    Edit* next_;
    uint64_t source_ = 0, target_ = 0;
  };

  // Forgets the last alignment, and begins one of at most `max_edits` edits.
  Writer Start(size_t max_edits) { return {*this, edits_.Room(edits_.data(), max_edits + 1)}; }

  // Carries offsets from one side to the other, clamped to the text. An offset at a removed piece
  // goes after it. They may come in any order.
  template <class Offset>
  void Translate(Side from, Rounding rounding, const Offset* offsets, int64_t count,
                 Offset* results) const;

 private:
  // After the last edit stands one that starts at the end of both texts.
  Buffer<Edit, 512> edits_;
  size_t count_ = 0;
};

// Aligns the bytes of `text`, the source, with its characters. An ill-formed sequence counts as
// the one U+FFFD that decoders replace it with.
void AlignCharacters(std::string_view text, Alignment& alignment);

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_OFFSETS_H_
