#include "kernels/core/text/normalizer.h"

#include <cstring>

#include "kernels/core/text/offset_map.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {
namespace {

// May write up to 15 bytes past the end.
void LowerAscii(char* text, size_t size) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  for (size_t at = 0; at < size; at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, text + at, sizeof(bytes));
    bytes |= reinterpret_cast<Bytes>(bytes - 'A' <= 'Z' - 'A') & ('a' - 'A');
    std::memcpy(text + at, &bytes, sizeof(bytes));
  }
}

[[gnu::always_inline]] inline bool JoinsAt(const Form& form, std::string_view text, size_t at) {
  return at < text.size() && !U8_IS_SINGLE(text[at]) && form[Next(text, at)].Is(Character::kJoins);
}

}  // namespace

// Builds the output and the map. It is apart from Normalizer so that it can live in registers.
template <bool kWithMap>
class Normalizer::Writer {
 public:
  Writer(Normalizer& owner, std::string_view text)
      : owner_(owner), text_(text), out_(owner.output_buffer_.data()) {
    if constexpr (kWithMap) map_ = BeginMap(text.size(), owner.map_buffer_.data());
  }

  // Segment::kPadding bytes of the replacement must be readable.
  [[gnu::always_inline]] void Replace(size_t begin, size_t end, const char* bytes, size_t size) {
    const size_t kept = begin - copied_;
    out_ = owner_.output_buffer_.Room(out_, kept + size + kShortCopy);
    if (kept <= kShortCopy && copied_ + kShortCopy <= text_.size()) {
      std::memcpy(out_, text_.data() + copied_, kShortCopy);
    } else {
      std::memcpy(out_, text_.data() + copied_, kept);
    }
    out_ += kept;
    if (size <= Segment::kPadding) {
      std::memcpy(out_, bytes, Segment::kPadding);
    } else {
      std::memcpy(out_, bytes, size);
    }
    out_ += size;
    copied_ = end;
    if constexpr (kWithMap) {
      map_ = WriteEdit(kept, end - begin, size, owner_.map_buffer_.Room(map_, kMapStepBytes));
    }
  }

  void CheckSize(size_t more = 0) const {
    CheckStringBytes(out_ - owner_.output_buffer_.data() + more, "a normalized string");
  }

  // Capitals are lowered last, in one pass. They move no offset, so the map leaves them out.
  [[gnu::always_inline]] bool Finish(bool has_capitals) {
    if constexpr (kWithMap) owner_.map_ = EndMap(owner_.map_buffer_.data(), map_);
    if (copied_ == 0 && !has_capitals) return false;
    const size_t kept = text_.size() - copied_;
    CheckSize(kept);
    out_ = owner_.output_buffer_.Room(out_, kept + kShortCopy);
    std::memcpy(out_, text_.data() + copied_, kept);
    char* const output = owner_.output_buffer_.data();
    owner_.output_ = {output, out_ - output + kept};
    if (has_capitals) LowerAscii(output, owner_.output_.size());
    return true;
  }

 private:
  // A copy of fixed size needs no call, and no branch on the size.
  static constexpr size_t kShortCopy = 32;

  Normalizer& owner_;
  const std::string_view text_;
  size_t copied_ = 0;
  char* out_;
  char* map_ = nullptr;
};

template <bool kWithMap>
bool Normalizer::Run(std::string_view text) {
  const Hits found = scan_(form_.roles(), text, 0, hits_);
  if (found.wide != 0 || text.size() > kChunkBytes) return Rewrite<kWithMap>(text, found);
  return Writer<kWithMap>(*this, text).Finish(found.ascii != 0);
}

template bool Normalizer::Run<false>(std::string_view);
template bool Normalizer::Run<true>(std::string_view);

// `found` and `hits_` hold the scan of the first chunk.
template <bool kWithMap>
[[gnu::noinline]] bool Normalizer::Rewrite(std::string_view text, Hits found) {
  CheckStringBytes(text.size(), "a string");
  const Form& form = form_;
  Writer<kWithMap> writer(*this, text);
  bool has_capitals = false;
  size_t settled = 0;
  for (size_t chunk = 0; chunk < text.size(); chunk += kChunkBytes) {
    if (chunk > 0) found = scan_(form.roles(), text, chunk, hits_);
    has_capitals |= found.ascii != 0;
    if (found.wide == 0) continue;
    for (size_t block = 0, blocks = BlocksInChunk(text, chunk); block < blocks; ++block) {
      for (uint64_t hits = hits_[block].wide; hits != 0; hits &= hits - 1) {
        const size_t hit = chunk + block * kBlockBytes + __builtin_ctzll(hits);
        if (hit < settled) continue;
        size_t end = hit;
        const Character& character = form[Next(text, end)];
        if (character.Is(Character::kReplaceable) &&
            !(character.Is(Character::kOpen) && JoinsAt(form, text, end))) {
          writer.Replace(hit, end, character.replacement, character.replacement_size);
          settled = end;
        } else if (character.Is(Character::kChanges | Character::kJoins)) {
          const auto [begin, piece_end, replacement] = Resolve(text, settled, hit);
          if (replacement.data() != nullptr) {
            writer.Replace(begin, piece_end, replacement.data(), replacement.size());
          }
          settled = piece_end;
        }
      }
    }
    writer.CheckSize();
  }
  return writer.Finish(has_capitals);
}

// Deals with a hit that its neighbours may affect. The text from `settled` to it is normalized.
Normalizer::Piece Normalizer::Resolve(std::string_view text, size_t settled, size_t hit) {
  Piece piece = {hit, hit, {}};
  const Character& character = form_[Next(text, piece.end)];
  const bool dropped = character.IsDropped();
  if (dropped && !JoinsAt(form_, text, piece.end)) return {hit, piece.end, {composite_, 0}};

  for (const Character* first = &character;
       first->Is(Character::kJoins) && piece.begin > settled;) {
    size_t before = piece.begin;
    const Character& previous = form_[Previous(text, before)];
    if (first == &character && piece.begin == hit && character.Is(Character::kPlainMark) &&
        previous.combining_class <= character.combining_class) {
      return {settled, settled, {}};
    }
    if (!previous.Is(Character::kOpen)) break;
    first = &previous;
    piece.begin = before;
  }
  if (dropped && piece.begin == hit) return {hit, piece.end, {composite_, 0}};
  if (form_.composer() == nullptr || !ComposeWhole(text, piece)) NormalizeSegment(text, piece);
  return piece;
}

// Most segments compose, pair by pair, into one character. That is canonically equivalent to the
// segment, so it is the result if the form leaves it alone.
bool Normalizer::ComposeWhole(std::string_view text, Piece& piece) {
  size_t end = piece.begin;
  UChar32 composite = Next(text, end);
  const size_t first_end = end;
  for (size_t next = end; end < text.size(); end = next) {
    const UChar32 c = Next(text, next);
    if (!form_[c].Is(Character::kJoins)) break;
    composite = form_.composer()->composePair(composite, c);
    if (composite < 0) return false;
    if (hangul::IsTail(c)) {
      end = next;
      break;
    }
  }
  if (end == first_end || form_[composite].Is(Character::kChanges)) return false;
  piece.end = end;
  piece.replacement = {composite_, static_cast<size_t>(Encode(composite, composite_) - composite_)};
  return true;
}

void Normalizer::NormalizeSegment(std::string_view text, Piece& piece) {
  segment_.Clear();
  piece.end = piece.begin;
  for (size_t next = piece.begin; next < text.size();) {
    const bool is_first = next == piece.begin;
    const UChar32 c = Next(text, next);
    const Character& character = form_[c];
    if (!is_first && !character.Is(Character::kJoins)) break;
    form_.AppendDecomposition(c, character, segment_);
    piece.end = next;
    // Among marks, one of class 1 ends nothing: it sorts before the others.
    if (!character.Is(Character::kOpen) && (is_first || form_.composer() != nullptr)) break;
  }
  const std::string_view result = segment_.Finish(form_.composer());
  if (result != text.substr(piece.begin, piece.end - piece.begin)) piece.replacement = result;
}

}  // namespace ragged_ext::text
