#include "kernels/core/text/normalizer.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/core/text/offset_map.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {
namespace {

// A copy of this fixed size needs no call, and no branch on the real size.
constexpr size_t kShortCopy = 32;
// The zeros after the working copy of the source, which spare the loops their bounds checks.
constexpr size_t kPadding = 64;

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

// Composes the jamo around the vowel that ends at `end`, or returns 0 if there is no lead, or no
// tail though it `needs_tail`. A tail ends the piece whatever follows, as in ICU.
[[gnu::always_inline]] inline uint32_t ComposeHangul(const char* lead, uint32_t vowel,
                                                     bool needs_tail, const char*& end) {
  // How far the character is after the jamo `first`; very far if it is not in U+1000 to U+1FFF.
  const auto index = [](const char* at, uint32_t first) {
    uint32_t word;
    std::memcpy(&word, at, sizeof(word));
    const uint32_t low_bits = (word >> 2 & 0xFC0) | (word >> 16 & 63);
    return (low_bits - (first & 0xFFF)) | ((word & 0xC0C0FF) ^ 0x8080E1) << 8;
  };
  const uint32_t lead_index = index(lead, hangul::kLead), tail_index = index(end, hangul::kTail);
  const uint32_t has_tail = tail_index < hangul::kTails;
  if (lead_index >= hangul::kLeads || (needs_tail & ~has_tail)) return 0;
  end += 3 * has_tail;
  const uint32_t pair = lead_index * hangul::kVowels + (vowel - hangul::kVowel);
  return hangul::kSyllable + pair * (hangul::kTails + 1) + ((tail_index + 1) & -has_tail);
}

// Whether the text is just one Hangul syllable with no tail, composed or not.
bool LacksTail(const char* begin, const char* end) {
  const uint32_t first = NextPadded(begin), index = first - hangul::kSyllable;
  if (begin == end) return index < hangul::kSyllables && index % (hangul::kTails + 1) == 0;
  return first - hangul::kLead < hangul::kLeads && hangul::IsVowel(NextPadded(begin)) &&
         begin == end;
}

// Most segments compose, pair by pair, into one character. That is canonically equivalent to the
// segment, so it is the result. Returns null for the others.
[[gnu::always_inline]] inline const Composition* ComposeWhole(const Form& form, uint32_t first,
                                                              uint32_t second, const char*& end) {
  const Composition* pair = form.FindComposition(first, second);
  while (pair != nullptr && form.MayJoin(end)) {
    const char* next = end;
    const uint32_t c = NextPadded(next);
    if (!form[c].Is(Character::kJoins)) break;
    pair = form.FindComposition(pair->composite, c);
    end = next;
  }
  return pair;
}

}  // namespace

template <bool kWithMap>
bool Normalizer::Run(std::string_view text) {
  const Hits found = scan_(form_.roles(), text, 0, hits_);
  cursor_.copied = text.data();
  cursor_.output = output_buffer_.data();
  if constexpr (kWithMap) cursor_.map = BeginMap(text.size(), map_buffer_.data());
  if (found.wide != 0 || text.size() > kChunkBytes) return Rewrite<kWithMap>(text, found);
  return Finish<kWithMap>(text, found.ascii != 0);
}

template bool Normalizer::Run<false>(std::string_view);
template bool Normalizer::Run<true>(std::string_view);

// `found` and `hits_` hold the scan of the first chunk.
template <bool kWithMap>
[[gnu::noinline]] bool Normalizer::Rewrite(std::string_view text, Hits found) {
  CheckStringBytes(text.size(), "a string");
  std::string_view source = text;
  bool has_capitals = false;
  for (size_t chunk = 0; chunk < text.size(); chunk += kChunkBytes) {
    if (chunk > 0) found = scan_(form_.roles(), text, chunk, hits_);
    has_capitals |= found.ascii != 0;
    if (found.wide == 0) continue;
    if (source.data() == text.data()) {
      char* const copy = source_buffer_.Room(source_buffer_.data(), text.size() + kPadding);
      std::memcpy(copy, text.data(), text.size());
      std::memset(copy + text.size(), 0, kPadding);
      source = {copy, text.size()};
      cursor_.copied = settled_ = copy;
    }
    const size_t blocks = BlocksInChunk(text, chunk);
    chunk_end_ = source.data() + chunk + blocks * kBlockBytes;
    RewriteChunk<kWithMap>(source.data() + chunk, blocks);
  }
  return Finish<kWithMap>(source, has_capitals);
}

// Makes room for the given bytes, and then for whatever RewriteChunk can write by itself.
inline void Normalizer::MakeRoom(size_t output_bytes, size_t map_bytes) {
  CheckStringBytes(cursor_.output - output_buffer_.data() + output_bytes, "a normalized string");
  const size_t ahead = std::max<std::ptrdiff_t>(chunk_end_ - cursor_.copied, 0);
  const size_t hits = std::min(ahead, kChunkBytes) / 2 + 2;
  cursor_.output = output_buffer_.Room(
      cursor_.output, output_bytes + ahead + hits * sizeof(Character::replacement) + kPadding);
  // One edit in every 256 bytes may be a long one.
  cursor_.map = map_buffer_.Room(cursor_.map, map_bytes + 3 * hits + kMapStepBytes);
}

template <bool kWithMap>
[[gnu::always_inline]] inline void Normalizer::RewriteChunk(const char* chunk, size_t blocks) {
  if constexpr (!kWithMap) cursor_.map = map_buffer_.data();
  MakeRoom(0, 0);
  const Form& form = form_;
  // In locals, since a write through a char pointer could change any member.
  const char* copied = cursor_.copied;
  char *output = cursor_.output, *map = cursor_.map;

  // Replaces fewer than 16 bytes with the first `size` of `bytes`.
  const auto replace = [&](const char* begin, const char* end, const auto& bytes, size_t size)
                           __attribute__((always_inline)) {
                             const size_t kept = begin - copied;
                             if (__builtin_expect(kept <= kShortCopy, true)) {
                               std::memcpy(output, copied, kShortCopy);
                               if constexpr (kWithMap)
                                 map = WriteShortEdit(kept, end - begin, size, map);
                             } else {
                               std::memcpy(output, copied, kept);
                               if constexpr (kWithMap)
                                 map = WriteEdit(kept, end - begin, size, map);
                             }
                             std::memcpy(output + kept, &bytes, sizeof(bytes));
                             output += kept + size;
                             copied = end;
                           };
  const auto drop_before = [](uint64_t hits, const char* block, const char* end) {
    const std::ptrdiff_t done = end - block;
    return done <= 0 ? hits : done < 64 ? hits & ~uint64_t{0} << done : 0;
  };

  for (size_t index = 0; index < blocks; ++index) {
    uint64_t hits = hits_[index].wide;
    if (hits == 0) continue;
    const char* const block = chunk + index * kBlockBytes;
    hits = drop_before(hits, block, std::max(copied, settled_));
    while (hits != 0) {
      const char* const hit = block + static_cast<unsigned>(__builtin_ctzll(hits));
      const char* end = hit;
      const uint32_t c = NextPadded(end);
      const Character& character = form[c];
      if (__builtin_expect(character.Is(Character::kReplaceable) && !Joins(form, end), true)) {
        replace(hit, end, character, character.replacement_size);
        hits &= hits - 1;
        continue;
      }

      if (character.Is(Character::kCombinesBack) && hit > copied) {
        if (hangul::IsVowel(c)) {
          // The hit after the vowel is taken for its tail, so the next turn need not wait to know.
          const uint64_t vowel_bit = hits & -hits, tail_bit = vowel_bit << 3;
          const uint32_t syllable =
              hit - copied < 3
                  ? 0
                  : ComposeHangul(hit - 3, c, ((hits & tail_bit) | form.MayJoin(end)) != 0, end);
          if (syllable != 0) {
            const uint32_t bytes =
                0x8080E0 | syllable >> 12 | (syllable << 2 & 0x3F00) | (syllable << 16 & 0x3F0000);
            replace(hit - 3, end, bytes, 3);
            hits &= ~(vowel_bit | tail_bit);
            continue;
          }
        } else {
          const char* begin = hit;
          const Composition* pair = ComposeWhole(form, PreviousPadded(copied, begin), c, end);
          if (pair != nullptr && end - begin < 16) {
            replace(begin, end, pair->bytes, pair->size);
            hits = drop_before(hits, block, end);
            continue;
          }
        }
      }

      cursor_ = {copied, output, map};
      hits = drop_before(hits & (hits - 1), block, RewriteSegment<kWithMap>(hit));
      copied = cursor_.copied, output = cursor_.output, map = cursor_.map;
    }
  }
  cursor_ = {copied, output, map};
}

// Returns how far the source is now dealt with.
template <bool kWithMap>
[[gnu::noinline]] const char* Normalizer::RewriteSegment(const char* hit) {
  const auto [begin, end, replacement] = Resolve(hit);
  if (replacement.data() == nullptr) return settled_ = std::max(settled_, end);
  const char* const kept = std::exchange(cursor_.copied, end);
  MakeRoom((begin - kept) + replacement.size(), kMapStepBytes);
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
  segment_.Clear();
  for (const char* next = end = begin;;) {
    const bool is_first = next == begin;
    const uint32_t c = NextPadded(next);
    const Character& part = form_[c];
    if (!is_first && !part.Is(Character::kJoins)) break;
    form_.AppendDecomposition(c, part, segment_);
    // As in ComposeHangul, a tail ends the piece when it completes a syllable.
    const bool ends_syllable = composes && hangul::IsTail(c) && LacksTail(begin, end);
    end = next;
    // In a form that only decomposes, a mark of class 1 ends nothing: it sorts before the others.
    if (ends_syllable || (!part.Is(Character::kOpen) && (is_first || composes))) break;
  }
  const std::string_view result = segment_.Finish(form_.composer());
  return {begin, end, result == std::string_view(begin, end - begin) ? std::string_view() : result};
}

// Capitals are lowered last, in one pass. They move no offset, so the map leaves them out.
template <bool kWithMap>
[[gnu::always_inline]] inline bool Normalizer::Finish(std::string_view text, bool has_capitals) {
  if constexpr (kWithMap) map_ = EndMap(map_buffer_.data(), cursor_.map);
  if (cursor_.copied == text.data() && !has_capitals) return false;
  const size_t kept = text.data() + text.size() - cursor_.copied;
  const size_t size = cursor_.output - output_buffer_.data() + kept;
  CheckStringBytes(size, "a normalized string");
  std::memcpy(output_buffer_.Room(cursor_.output, kept + kPadding), cursor_.copied, kept);
  if (has_capitals) LowerAscii(output_buffer_.data(), size);
  output_ = {output_buffer_.data(), size};
  return true;
}

}  // namespace ragged_ext::text
