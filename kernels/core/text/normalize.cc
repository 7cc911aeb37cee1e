#include "kernels/core/text/normalize.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "kernels/core/text/hangul.h"
#include "kernels/core/text/offset_map.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {
namespace {

// A copy of this fixed size needs no call, and no branch on the real size.
constexpr size_t kShortCopy = 64;

// May read and write up to 15 bytes past the end.
void LowerAscii(char* text, size_t size) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  for (size_t at = 0; at < size; at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, text + at, sizeof(bytes));
    bytes |= reinterpret_cast<Bytes>(bytes - 'A' <= 'Z' - 'A') & ('a' - 'A');
    std::memcpy(text + at, &bytes, sizeof(bytes));
  }
}

[[gnu::always_inline]] inline bool Joins(const Form& form, const char* at) {
  return __builtin_expect(form.MayJoin(at), false) && form[NextPadded(at)].Is(Character::kJoins);
}

// Leaves out the hits of a block that come before `end`.
inline uint64_t DropBefore(uint64_t hits, const char* block, const char* end) {
  const std::ptrdiff_t done = end - block;
  return done <= 0 ? hits : done < 64 ? hits & ~uint64_t{0} << done : 0;
}

inline const char* FirstHit(uint64_t hits, const char* block) {
  return block + static_cast<unsigned>(__builtin_ctzll(hits));
}

// Replaces fewer than 16 bytes with the first `size` of `bytes`.
template <bool kWithMap, class Bytes>
[[gnu::always_inline]] inline void Replace(Cursor& cursor, const char* begin, const char* end,
                                           const Bytes& bytes, size_t size) {
  const size_t kept = begin - cursor.copied;
  if (__builtin_expect(kept <= kShortCopy, true)) {
    std::memcpy(cursor.output, cursor.copied, kShortCopy);
    if constexpr (kWithMap) cursor.map = WriteShortEdit(kept, end - begin, size, cursor.map);
  } else {
    std::memcpy(cursor.output, cursor.copied, kept);
    if constexpr (kWithMap) cursor.map = WriteEdit(kept, end - begin, size, cursor.map);
  }
  std::memcpy(cursor.output + kept, &bytes, sizeof(bytes));
  cursor.output += kept + size;
  cursor.copied = end;
}

// Composes syllables for as long as the next hit is a simple one's vowel, and returns the hits
// that are left. A tail ends its piece whatever follows, as in ICU.
template <bool kWithMap>
[[gnu::always_inline]] inline uint64_t ComposeHangul(const Form& form, Cursor& cursor,
                                                     const char* block, uint64_t hits) {
  using namespace hangul;
  while (hits != 0) {
    const char* const hit = FirstHit(hits, block);
    if (hit - cursor.copied < kBytes) break;
    const uint32_t lead = kLeads.IndexAt(hit - kBytes), vowel = kVowels.IndexAt(hit);
    const uint32_t tail = kTails.IndexAt(hit + kBytes), has_tail = tail < kTails.count;
    // A hit right after the vowel is taken for its tail, so the next turn need not wait to know.
    const uint64_t vowel_bit = hits & -hits, tail_bit = vowel_bit << kBytes;
    const uint64_t followed = tail_bit != 0 ? hits & tail_bit : form.MayJoin(hit + kBytes);
    if (lead >= kLeads.count || vowel >= kVowels.count || (followed & (has_tail - 1ull))) break;
    Replace<kWithMap>(cursor, hit - kBytes, hit + kBytes + has_tail * kBytes,
                      SyllableBytes(lead, vowel, (tail + 1) & -has_tail), kBytes);
    hits &= ~(vowel_bit | tail_bit);
  }
  return hits;
}

// Most segments compose, pair by pair, into one character. That is canonically equivalent to the
// segment, so it is the result. Returns whether the one with the character `hit` to `end` did.
template <bool kWithMap>
[[gnu::always_inline]] inline bool ComposeWhole(const Form& form, Cursor& cursor, const char* hit,
                                                const char* end, uint32_t code_point) {
  if (hit == cursor.copied) return false;
  const char* begin = hit;
  const Composition* pair = form.FindComposition(PreviousPadded(cursor.copied, begin), code_point);
  while (pair != nullptr && Joins(form, end)) {
    pair = form.FindComposition(pair->composite, NextPadded(end));
  }
  if (pair == nullptr || end - begin >= 16) return false;
  Replace<kWithMap>(cursor, begin, end, pair->bytes, pair->size);
  return true;
}

// Whether the text is just one Hangul syllable with no tail, composed or not.
bool LacksTail(const char* begin, const char* end) {
  const uint32_t first = NextPadded(begin);
  if (begin == end) return hangul::IsSyllableWithoutTail(first);
  return hangul::kLeads.Has(first) && hangul::kVowels.Has(NextPadded(begin)) && begin == end;
}

}  // namespace

// The first chunk has been scanned, with the result `found`.
template <bool kWithMap>
bool Normalizer::Rewrite(std::string_view text, size_t readable, Hits found) {
  CheckStringBytes(text.size(), "a string");
  cursor_ = {text.data(), output_buffer_.data(), map_buffer_.data() + sizeof(MapHeader)};
  source_ = text;
  settled_ = text.data();
  bool padded = readable == kAlreadyPadded, has_capitals = false;
  for (size_t chunk = 0; chunk < text.size(); chunk += kChunkBytes) {
    if (chunk > 0) found = scanner_.Scan(text, chunk);
    has_capitals |= found.ascii != 0;
    if (DependsOnMarks(form_.casing())) found.wide |= MarkSpecialCapitals(text, chunk);
    const bool is_word = text.size() <= kWordBytes && readable >= kWordBytes;
    if (!padded && (found.wide != 0 || is_word)) {
      char* const copy = source_buffer_.Room(source_buffer_.data(), text.size() + kPadding);
      if (is_word) {
        std::memcpy(copy, text.data(), kWordBytes);
      } else {
        std::memcpy(copy, text.data(), text.size());
      }
      std::memset(copy + text.size(), 0, kPadding);
      source_ = {copy, text.size()};
      padded = true;
      cursor_.copied = settled_ = copy;
    }
    if (found.wide == 0) continue;
    const size_t blocks = BlocksInChunk(text, chunk);
    chunk_end_ = source_.data() + chunk + blocks * kBlockBytes;
    RewriteChunk<kWithMap>(source_.data() + chunk, blocks);
  }
  return Finish<kWithMap>(source_, padded, has_capitals);
}

// Some languages lower I and J in their own way, so those become hits like any wide character.
uint64_t Normalizer::MarkSpecialCapitals(std::string_view text, size_t chunk) {
  uint64_t any = 0;
  for (size_t index = 0, blocks = BlocksInChunk(text, chunk); index < blocks; ++index) {
    Hits& hits = scanner_[index];
    for (uint64_t capitals = hits.ascii; capitals != 0; capitals &= capitals - 1) {
      const char capital = *FirstHit(capitals, text.data() + chunk + index * kBlockBytes);
      if (capital == 'I' || capital == 'J') hits.wide |= capitals & -capitals;
    }
    any |= hits.wide;
  }
  return any;
}

// Makes room for the given bytes, and then for whatever RewriteChunk can write by itself.
[[gnu::always_inline]] inline void Normalizer::MakeRoom(size_t output_bytes, size_t map_bytes) {
  CheckStringBytes(cursor_.output - output_buffer_.data() + output_bytes, "a normalized string");
  const size_t ahead = std::max<std::ptrdiff_t>(chunk_end_ - cursor_.copied, 0);
  const size_t hits = std::min(ahead, kChunkBytes) / 2 + 2;
  cursor_.output = output_buffer_.Room(
      cursor_.output, output_bytes + ahead + hits * sizeof(Character::replacement) + kPadding);
  // An I or a J is a hit of one byte. One edit in every 256 bytes may be a long one.
  cursor_.map = map_buffer_.Room(cursor_.map, map_bytes + 5 * hits + kLongEditBytes);
}

template <bool kWithMap>
[[gnu::always_inline]] inline void Normalizer::RewriteChunk(const char* chunk, size_t blocks) {
  MakeRoom(0, 0);
  const Form& form = form_;
  // A local, since a write through a char pointer could change any member.
  Cursor cursor = cursor_;
  for (size_t index = 0; index < blocks; ++index) {
    uint64_t hits = scanner_[index].wide;
    if (hits == 0) continue;
    const char* const block = chunk + index * kBlockBytes;
    hits = DropBefore(hits, block, std::max(cursor.copied, settled_));
    while (hits != 0) {
      const char* const hit = FirstHit(hits, block);
      const char* end = hit;
      const uint32_t c = NextPadded(end);
      const Character& character = form[c];
      if (__builtin_expect(character.Is(Character::kReplaceable) && !Joins(form, end), true)) {
        Replace<kWithMap>(cursor, hit, end, character, character.replacement_size);
        hits &= hits - 1;
        continue;
      }
      if (character.Is(Character::kCombinesBack)) {
        const uint64_t before = hits;
        if (hangul::kVowels.Has(c)) {
          hits = ComposeHangul<kWithMap>(form, cursor, block, hits);
        } else if (ComposeWhole<kWithMap>(form, cursor, hit, end, c)) {
          hits = DropBefore(hits, block, cursor.copied);
        }
        if (hits != before) continue;
      }
      cursor_ = cursor;
      hits = DropBefore(hits & (hits - 1), block, RewriteSegment<kWithMap>(hit));
      cursor = cursor_;
    }
  }
  cursor_ = cursor;
}

// Returns how far the source is now dealt with.
template <bool kWithMap>
[[gnu::noinline]] const char* Normalizer::RewriteSegment(const char* hit) {
  const auto [begin, end, replacement] = Resolve(hit);
  if (replacement.data() == nullptr) return settled_ = std::max(settled_, end);
  const char* const kept = std::exchange(cursor_.copied, end);
  MakeRoom((begin - kept) + replacement.size(), kLongEditBytes);
  cursor_.output = std::copy(kept, begin, cursor_.output);
  cursor_.output = std::copy(replacement.begin(), replacement.end(), cursor_.output);
  if constexpr (kWithMap) {
    cursor_.map = WriteEdit(begin - kept, end - begin, replacement.size(), cursor_.map);
  }
  return end;
}

// Finds and normalizes the segment around a hit, all before which is normalized.
Normalizer::Piece Normalizer::Resolve(const char* hit) {
  const char* const floor = std::max(cursor_.copied, settled_);
  const Piece nothing = {floor, floor, {}};
  const char *begin = hit, *end = hit;
  const uint32_t code_point = NextPadded(end);
  const Character& character = form_[code_point];
  if (!character.Is(Character::kChanges | Character::kJoins)) return nothing;
  if (form_.roles().Get(code_point) == Role::kFollower) {
    // Scanners differ in their false hits, which must not show in the map.
    if (hit == floor) return nothing;
    const char* before = hit;
    const uint32_t previous = PreviousPadded(floor, before);
    const bool in_order = form_[previous].combining_class <= character.combining_class;
    if (form_.roles().Get(previous) == Role::kInert ||
        (character.Is(Character::kPlainMark) && in_order)) {
      return nothing;
    }
  }

  for (bool joins = character.Is(Character::kJoins); joins && begin > floor;) {
    const char* before = begin;
    const Character& previous = form_[PreviousPadded(floor, before)];
    if (!previous.Is(Character::kOpen)) break;
    joins = previous.Is(Character::kJoins);
    begin = before;
  }
  if (begin == hit && character.IsDropped()) return {begin, end, ""};

  const bool composes = form_.composer() != nullptr;
  bool has_final_sigma = false;
  segment_.Clear();
  for (const char* next = end = begin;;) {
    const bool is_first = next == begin;
    const uint32_t c = NextPadded(next);
    const Character& part = form_[c];
    if (!is_first && !part.Is(Character::kJoins)) break;
    // A sigma joins nothing, so it can only come first.
    const bool is_final_sigma =
        part.Is(Character::kSigma) &&
        form_.IsFinalSigma(source_, begin - source_.data(), next - source_.data());
    has_final_sigma |= is_final_sigma;
    form_.AppendDecomposition(is_final_sigma ? kFinalSigma : c, segment_);
    // As in ComposeHangul, a tail ends the piece when it completes a syllable.
    const bool ends_syllable = composes && hangul::kTails.Has(c) && LacksTail(begin, end);
    end = next;
    // In a form that only decomposes, a mark of class 1 ends nothing: it sorts before the others.
    if (ends_syllable || (!part.Is(Character::kOpen) && (is_first || composes))) break;
  }
  if (form_.lowers_and_folds() || (DependsOnMarks(form_.casing()) && !has_final_sigma)) {
    LowerWithMarks(begin, end);
  }
  const std::string_view result = segment_.Finish(form_.composer());
  return {begin, end, result == std::string_view(begin, end - begin) ? std::string_view() : result};
}

// Fills the segment again, with ICU lowering it as a whole: tables know single characters only.
void Normalizer::LowerWithMarks(const char* begin, const char* end) {
  const Form& composed = *form_.before_lowering();
  segment_.Clear();
  while (begin < end) composed.AppendDecomposition(NextPadded(begin), segment_);
  const std::string lowered = Lower(segment_.Finish(composed.composer()), form_.casing());
  segment_.Clear();
  for (size_t at = 0; at < lowered.size();) form_.AppendDecomposition(Next(lowered, at), segment_);
}

// Capitals are lowered last, in one pass. They move no offset, so the map leaves them out.
template <bool kWithMap>
[[gnu::always_inline]] inline bool Normalizer::Finish(std::string_view text, bool padded,
                                                      bool has_capitals) {
  if (cursor_.copied == text.data() && !has_capitals) return false;
  if constexpr (kWithMap) {
    char* const end = map_buffer_.Room(cursor_.map, sizeof(kMapEnd));
    map_ = FinishMap(text.size(), map_buffer_.data(), end);
  }
  const size_t kept = kept_at_end_ = text.data() + text.size() - cursor_.copied;
  const size_t size = cursor_.output - output_buffer_.data() + kept;
  CheckStringBytes(size, "a normalized string");
  char* const rest = output_buffer_.Room(cursor_.output, kept + kPadding);
  if (padded && kept <= kShortCopy) {
    std::memcpy(rest, cursor_.copied, kShortCopy);
  } else {
    std::memcpy(rest, cursor_.copied, kept);
  }
  if (has_capitals) LowerAscii(output_buffer_.data(), size);
  output_ = {output_buffer_.data(), size};
  return true;
}

template bool Normalizer::Rewrite<false>(std::string_view, size_t, Hits);
template bool Normalizer::Rewrite<true>(std::string_view, size_t, Hits);

}  // namespace ragged_ext::text
