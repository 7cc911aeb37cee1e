#include "kernels/core/text/speller.h"

#include <algorithm>
#include <array>

#if defined(__x86_64__)
// GCC 12 warns of the undefined vectors in its own intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#endif

#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {
namespace {

using Entry = Alphabet::Entry;

// It has no branch: what is dropped is written too, and then written over.
template <bool kWithOffsets>
[[gnu::always_inline]] inline void Put(Entry entry, size_t start, size_t end, Spelling& out) {
  out.symbols[out.size] = (entry & Alphabet::kSymbolMask) | out.next_flag;
  if constexpr (kWithOffsets) {
    out.starts[out.size] = start;
    out.ends[out.size] = end;
  }
  const uint32_t dropped = entry / Alphabet::kDropped;
  out.size += dropped ^ 1;
  out.next_flag = (entry / Alphabet::kEndsWord & 1) | (out.next_flag & dropped);
}

#if defined(__x86_64__)

// Returns a bit for each of `count` lanes that would start a word. A word's end carries through
// dropped characters to the next symbol, as in an addition.
inline uint32_t FindFirsts(uint32_t dropped, uint32_t ending, unsigned count, Spelling& out) {
  const uint32_t either = dropped | ending;
  const uint32_t firsts = (either + ending + out.next_flag) ^ either ^ ending;
  out.next_flag = firsts >> count & 1;
  return firsts;
}

#define RX_SPELLER_AVX2 [[gnu::target(RX_AVX2_FEATURES)]]

// For each set of eight lanes, their numbers in order, a byte each.
constexpr auto kPackedLanes = [] {
  std::array<uint64_t, 256> table = {};
  for (int set = 0; set < 256; ++set) {
    for (int lane = 7; lane >= 0; --lane) {
      if (set >> lane & 1) table[set] = table[set] << 8 | lane;
    }
  }
  return table;
}();

using Eight = int32_t __attribute__((vector_size(32)));

RX_SPELLER_AVX2 inline Eight Widen(const void* bytes) {
  return Eight(_mm256_cvtepu8_epi32(_mm_loadl_epi64(static_cast<const __m128i*>(bytes))));
}

RX_SPELLER_AVX2 inline uint32_t Signs(Eight lanes) { return _mm256_movemask_ps(__m256(lanes)); }

// Spells eight bytes at a time, with each character in the lane of its first byte. It stops before
// a character of four bytes, and before one that is ill-formed or has no plain entry.
template <bool kWithOffsets>
RX_SPELLER_AVX2 [[gnu::flatten]] size_t AppendAvx2(const Entry* table, std::string_view text,
                                                   size_t at, Spelling& spelling) {
  constexpr Eight kLanes = {0, 1, 2, 3, 4, 5, 6, 7};
  Spelling out = spelling;
  while (at + 10 <= text.size()) {
    Eight c = Widen(&text[at]), lengths = Eight{} + 1;
    uint32_t trails = 0;
    if (const uint32_t wide = Signs(c << 24); wide != 0) {
      const Eight two = c > 0xBF, three = c > 0xDF;
      const Eight second = Widen(&text[at + 1]) ^ 0x80, third = Widen(&text[at + 2]) ^ 0x80;
      const Eight start = (c & 31) << 6 | second;
      c = three ? start << 6 | third : two ? start : c;
      const Eight faults = (63 - ((second & two) | (third & three))) | (0xFFFF - c) |
                           (c - (two & 0x80) - (three & 0x780));
      trails = Signs(two) << 1 | Signs(three) << 2;
      if (Signs(faults) != 0 || (wide & ~Signs(two)) != (trails & 255)) break;
      lengths -= two + three;
    }
    const Eight entries =
        Eight(_mm256_i32gather_epi32(reinterpret_cast<const int*>(table), __m256i(c), 4));
    if ((Signs(entries) & ~trails) != 0) break;

    static_assert(Alphabet::kDropped == 1u << 30 && Alphabet::kEndsWord == 1u << 29);
    const uint32_t dropped = (Signs(entries << 1) | trails) & 255, kept = dropped ^ 255;
    const int32_t firsts = FindFirsts(dropped, Signs(entries << 2) & ~trails, 8, out);
    const __m256i order = __m256i(Widen(&kPackedLanes[kept]));
    const auto store = [&](uint32_t* array, Eight lanes) __attribute__((target(RX_AVX2_FEATURES))) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(array + out.size),
                          _mm256_permutevar8x32_epi32(__m256i(lanes), order));
    };
    store(out.symbols, (entries & Alphabet::kSymbolMask) | (firsts >> kLanes & kStartsWord));
    if constexpr (kWithOffsets) {
      store(out.starts, kLanes + static_cast<int32_t>(at));
      store(out.ends, kLanes + lengths + static_cast<int32_t>(at));
    }
    out.size += __builtin_popcount(kept);
    at += 8 + __builtin_popcount(trails >> 8);
  }
  spelling = out;
  return at;
}

#define RX_SPELLER_AVX512 [[gnu::target(RX_AVX512_FEATURES)]]

// Up to 16 characters, one in each lane.
struct Group {
  __m512i entries, starts, ends;
  unsigned count;
};

RX_SPELLER_AVX512 inline __m512i Lanes() {
  return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

// The form that zeroes the other lanes waits for its register's last value on AMD's cores.
RX_SPELLER_AVX512 inline void StoreLanes(uint32_t* out, __mmask16 kept, __m512i lanes) {
  _mm512_storeu_si512(out, _mm512_mask_compress_epi32(lanes, kept, lanes));
}

// As Put, for a group whose offsets count from `origin`.
template <bool kWithOffsets>
RX_SPELLER_AVX512 inline void PutGroup(const Group& group, size_t origin, Spelling& out) {
  const auto& [entries, starts, ends, count] = group;
  const uint32_t dropped = _mm512_test_epi32_mask(entries, _mm512_set1_epi32(Alphabet::kDropped));
  const uint32_t ending = _mm512_test_epi32_mask(entries, _mm512_set1_epi32(Alphabet::kEndsWord));
  const uint32_t firsts = FindFirsts(dropped, ending, count, out);
  const uint32_t kept = _bzhi_u32(~dropped, count);
  const __m512i letters = entries & _mm512_set1_epi32(Alphabet::kSymbolMask);
  StoreLanes(out.symbols + out.size, kept,
             _mm512_mask_or_epi32(letters, firsts, letters, _mm512_set1_epi32(kStartsWord)));
  if constexpr (kWithOffsets) {
    StoreLanes(out.starts + out.size, kept, _mm512_add_epi32(starts, _mm512_set1_epi32(origin)));
    StoreLanes(out.ends + out.size, kept, _mm512_add_epi32(ends, _mm512_set1_epi32(origin)));
  }
  out.size += __builtin_popcount(kept);
}

// Permutations look ASCII up several times as fast as a gather.
RX_SPELLER_AVX512 inline __m512i LookUpAscii(const Entry* table, __m512i c) {
  __m512i parts[4];
  for (int i = 0; i < 4; ++i) {
    parts[i] = _mm512_permutex2var_epi32(_mm512_loadu_si512(table + 32 * i), c,
                                         _mm512_loadu_si512(table + 32 * i + 16));
  }
  const __mmask16 odd = _mm512_test_epi32_mask(c, _mm512_set1_epi32(32));
  return _mm512_mask_mov_epi32(_mm512_mask_mov_epi32(parts[0], odd, parts[1]),
                               _mm512_test_epi32_mask(c, _mm512_set1_epi32(64)),
                               _mm512_mask_mov_epi32(parts[2], odd, parts[3]));
}

// Decodes the characters of `bytes` that the group's offsets give, and finds their entries.
// Returns false if one is ill-formed or has no plain entry.
RX_SPELLER_AVX512 inline bool LookUpWide(const Entry* table, __m512i bytes, Group& group) {
  // By a character's length in bytes: UTF-8's fixed bits, and the code points of that length.
  alignas(64) static constexpr uint32_t kFixedBits[16] = {0, 0, 0xC080, 0xE08080, 0xF0808080};
  alignas(64) static constexpr uint32_t kLowest[16] = {0, 0, 0x80, 0x800, 0x10000};
  alignas(64) static constexpr uint32_t kLimit[16] = {0, 0x80, 0x800, 0x10000,
                                                      Alphabet::kTableSize};
  const __m512i lengths =
      _mm512_min_epu32(_mm512_sub_epi32(group.ends, group.starts), _mm512_set1_epi32(5));
  // Each lane gets its character's bytes, the last one lowest.
  const __m512i sources = _mm512_sub_epi8(
      _mm512_mullo_epi32(group.ends, _mm512_set1_epi32(0x01010101)), _mm512_set1_epi32(0x04030201));
  const __m512i beyond = _mm512_sllv_epi32(_mm512_set1_epi32(-1), _mm512_slli_epi32(lengths, 3));
  const __m512i payload = _mm512_andnot_si512(beyond, _mm512_permutexvar_epi8(sources, bytes)) ^
                          _mm512_permutexvar_epi32(lengths, _mm512_load_si512(kFixedBits));
  const __m512i c = _mm512_madd_epi16(_mm512_maddubs_epi16(payload, _mm512_set1_epi16(0x4001)),
                                      _mm512_set1_epi32(0x10000001));
  // A lead byte that does not fit the length leaves bits that put the code point out of range.
  const __mmask16 valid = _mm512_mask_cmplt_epu32_mask(
      _mm512_cmpge_epu32_mask(c, _mm512_permutexvar_epi32(lengths, _mm512_load_si512(kLowest))), c,
      _mm512_permutexvar_epi32(lengths, _mm512_load_si512(kLimit)));
  group.entries = _mm512_mask_i32gather_epi32(_mm512_set1_epi32(-1), valid, c, table, 4);
  return _bzhi_u32(_mm512_movepi32_mask(group.entries), group.count) == 0;
}

// Spells a window of 64 bytes at a time, and stops before a group that it cannot look up.
template <bool kWithOffsets>
RX_SPELLER_AVX512 [[gnu::flatten]] size_t AppendAvx512(const Entry* table, std::string_view text,
                                                       size_t at, Spelling& spelling) {
  constexpr __mmask64 kLowBytes = 0x1111111111111111;
  const __m512i byte_numbers = _mm512_add_epi32(
      _mm512_mullo_epi32(Lanes(), _mm512_set1_epi32(0x04040404)), _mm512_set1_epi32(0x03020100));
  Spelling out = spelling;
  for (bool stopped = false; at < text.size() && !stopped;) {
    const unsigned left = std::min<size_t>(text.size() - at, 64);
    const __m512i bytes =
        _mm512_mask_loadu_epi8(_mm512_setzero_si512(), _bzhi_u64(~0ull, left), text.data() + at);
    const bool is_ascii = _mm512_movepi8_mask(bytes) == 0;
    // The zero after the text's end counts as a lead byte, which ends the last character.
    const uint64_t leads =
        _bzhi_u64(_mm512_cmpge_epi8_mask(bytes, _mm512_set1_epi8(-0x40)), left + 1);
    if ((leads & 1) == 0 || leads == 1) break;
    const __m512i places = _mm512_mask_compress_epi8(byte_numbers, leads, byte_numbers);
    unsigned count = is_ascii ? left : __builtin_popcountll(leads) - 1;
    // A group costs the same however full it is, so what is left over waits for the next window.
    if (left == 64 && count > 16) count &= ~15u;

    unsigned done = 0;
    while (done < count) {
      const __m512i numbers = _mm512_add_epi32(Lanes(), _mm512_set1_epi32(done));
      Group group = {{},
                     numbers,
                     _mm512_add_epi32(numbers, _mm512_set1_epi32(1)),
                     std::min(count - done, 16u)};
      if (is_ascii) {
        group.entries = LookUpAscii(table, _mm512_permutexvar_epi8(numbers, bytes));
      } else {
        group.starts = _mm512_maskz_permutexvar_epi8(kLowBytes, group.starts, places);
        group.ends = _mm512_maskz_permutexvar_epi8(kLowBytes, group.ends, places);
        if ((stopped = !LookUpWide(table, bytes, group))) break;
      }
      PutGroup<kWithOffsets>(group, at, out);
      done += group.count;
    }
    at += is_ascii ? left : __builtin_ctzll(_pdep_u64(uint64_t{1} << done, leads));
  }
  spelling = out;
  return at;
}

#undef RX_SPELLER_AVX2
#undef RX_SPELLER_AVX512
#endif

}  // namespace

template <bool kWithOffsets>
void Speller::Append(std::string_view text, size_t begin, Spelling& spelling) {
  spelling.next_flag = kStartsWord;
  floor_ = begin;
  for (size_t at = begin; at < text.size();) {
    size_t stop = text.size();
#if defined(__x86_64__)
    if (isa_ != Isa::kScalar) {
      const auto append =
          isa_ == Isa::kAvx2 ? AppendAvx2<kWithOffsets> : AppendAvx512<kWithOffsets>;
      at = append(alphabet_.table(), text, at, spelling);
      // What stopped the vectors tends to come again soon, as Hangul does when it is decomposed.
      stop = std::min(stop, at + 128);
    }
#endif
    at = AppendEach<kWithOffsets>(text, at, stop, spelling);
  }
}

template void Speller::Append<false>(std::string_view, size_t, Spelling&);
template void Speller::Append<true>(std::string_view, size_t, Spelling&);

template <bool kWithOffsets>
size_t Speller::AppendEach(std::string_view text, size_t at, size_t stop, Spelling& spelling) {
  const Entry* const table = alphabet_.table();
  Spelling out = spelling;
  while (at < stop) {
    const size_t start = at;
    const UChar32 c = NextOrNegative(text, at);
    const Entry entry = c < 0                      ? Alphabet::kUnknownLetter
                        : c < Alphabet::kTableSize ? table[c]
                                                   : Alphabet::kUncommon;
    if (__builtin_expect(entry < Alphabet::kExpands, true)) {
      Put<kWithOffsets>(entry, start, at, out);
    } else if (entry != Alphabet::kUncommon) {
      for (const Entry part : alphabet_.ExpansionOf(entry)) Put<kWithOffsets>(part, start, at, out);
    } else {
      spelling = out;
      at = AppendUncommon<kWithOffsets>(text, start, spelling);
      out = spelling;
    }
  }
  spelling = out;
  return at;
}

size_t Speller::SkipMarksBackward(std::string_view text, size_t at) {
  while (at > floor_) {
    size_t before = at;
    const UChar32 c = PreviousOrNegative(text, before);
    if (c < 0) break;
    alphabet_.Decompose(c, parts_);
    if (!parts_.empty() && parts_[0].combining_class == 0) break;
    at = before;
  }
  return at;
}

// Takes the character at `at` with the marks around it. A few marks outlive the stripping of
// accents, and decomposing puts those in canonical order.
template <bool kWithOffsets>
[[gnu::noinline]] size_t Speller::AppendUncommon(std::string_view text, size_t at,
                                                 Spelling& spelling) {
  marks_.clear();
  spans_.clear();
  size_t end = SkipMarksBackward(text, at);
  for (size_t next = end; end < text.size(); end = next) {
    const UChar32 c = NextOrNegative(text, next);
    if (c < 0) break;
    alphabet_.Decompose(c, parts_);
    if (parts_.empty()) continue;
    if (end > at && parts_[0].combining_class == 0) break;
    spans_.push_back({static_cast<uint32_t>(end), static_cast<uint32_t>(next)});
    for (const Alphabet::Part& part : parts_) marks_.push_back({part, &part == parts_.data()});
  }

  const auto is_starter = [](const Mark& mark) { return mark.part.combining_class == 0; };
  std::stable_sort(
      std::find_if(marks_.rbegin(), marks_.rend(), is_starter).base(), marks_.end(),
      [](const Mark& a, const Mark& b) { return a.part.combining_class < b.part.combining_class; });
  // As in Hugging Face's tokenizers, marks move and offsets stay, so that offsets keep their order.
  size_t characters = 0;
  for (const Mark& mark : marks_) {
    characters += mark.starts_character;
    const Span span = spans_[std::max<size_t>(characters, 1) - 1];
    Put<kWithOffsets>(mark.part.entry, span.start, span.end, spelling);
  }
  return floor_ = end;
}

}  // namespace ragged_ext::text
