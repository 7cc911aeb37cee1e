#include "kernels/core/text/scanner.h"

#include <algorithm>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace ragged_ext::text {
namespace {

void AddByte(uint8_t* set, int byte) { set[byte & 15] |= 1 << (byte >> 4 & 7); }

int LeadByte(int32_t code_point) {
  if (code_point < 0x800) return 0xC0 | code_point >> 6;
  return code_point < 0x10000 ? 0xE0 | code_point >> 12 : 0xF0 | code_point >> 18;
}

// Decodes the character at each of `leads`, with no check: an ill-formed one may get any role.
// `context_end` is where the last character that is not inert ended.
[[gnu::always_inline]] inline uint64_t LookUpLeads(const Roles& roles, std::string_view text,
                                                   size_t block, uint64_t leads,
                                                   size_t& context_end) {
  uint64_t hits = 0;
  for (; leads != 0; leads &= leads - 1) {
    const size_t bit = __builtin_ctzll(leads), at = block + bit;
    const uint32_t lead = static_cast<uint8_t>(text[at]);
    size_t end = at + 1;
    const auto trail = [&]() -> uint32_t { return text[std::min(end++, text.size() - 1)] & 63; };
    uint32_t code_point = (lead & 31) << 6 | trail();
    if (lead >= 0xE0) {
      code_point = code_point << 6 | trail();
      if (lead >= 0xF0) code_point = (code_point & 0x7FFF) << 6 | trail();
    }
    const uint64_t role = static_cast<uint64_t>(roles.Get(code_point));
    hits |= (role >> 1 & (role | (at <= context_end))) << bit;
    context_end = role != 0 ? end : context_end;
  }
  return hits;
}

// What comes before a chunk is not looked at, so it may be any character.
size_t FirstContextEnd(size_t begin) { return begin == 0 ? 0 : begin + 3; }

Hits ScanScalar(ScanState& state, std::string_view text, size_t begin) {
  const Roles& roles = state.roles;
  size_t context_end = FirstContextEnd(begin);
  Hits any = {};
  for (size_t i = 0, count = BlocksInChunk(text, begin); i < count; ++i) {
    const size_t block = begin + i * kBlockBytes;
    uint64_t members = 0, wide = 0;
    for (size_t at = std::min(text.size(), block + kBlockBytes); at-- > block;) {
      const unsigned byte = static_cast<uint8_t>(text[at]);
      const uint8_t* set = byte < 0x80 ? roles.ascii : roles.leads;
      members = members * 2 + (set[byte & 15] >> (byte >> 4 & 7) & 1);
      wide = wide * 2 + (byte >> 7);
    }
    const Hits hits = {members & ~wide,
                       LookUpLeads(roles, text, block, members & wide, context_end)};
    state.blocks[i] = hits;
    any = {any.ascii | hits.ascii, any.wide | hits.wide};
  }
  return any;
}

#if defined(__x86_64__) || defined(__aarch64__)

// Byte i is 1 << i.
constexpr uint64_t kBitOfNibble = 0x8040201008040201;

// The 256 code points, of two or three bytes, around a character. They usually hold its script.
struct Row {
  Row(const Roles& roles, const uint8_t* character)
      : middle(character[0] >= 0xE0),
        lead_mask(middle ? 0xFF : 0xFC),
        lead(character[0] & lead_mask),
        prefix(character[middle] & 0xFC),
        active(roles.active + ((middle ? (lead & 15) << 6 : 0) | (prefix & 63)) * 8) {}

  int middle;  // The place of the last byte but one.
  uint8_t lead_mask, lead, prefix;
  const uint8_t* active;
};

// The scanner for instruction sets with small tables. Lead bytes clear whole scripts, a row clears
// most of the rest, and only what is left is decoded. `Vectors` has two functions of 64 bytes:
// Members gives those in Roles::ascii and Roles::leads, and Inert the row's inert characters.
template <class Vectors>
[[gnu::always_inline]] inline Hits ScanFiltered(ScanState& state, std::string_view text,
                                                size_t begin) {
  constexpr size_t kWindow = kBlockBytes + 2;
  const size_t count = BlocksInChunk(text, begin);
  char padded[kWindow] = {};
  if (text.size() < kWindow) {
    text.copy(padded, text.size());
    text = {padded, kWindow};
  }

  const Roles& roles = state.roles;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t context_end = FirstContextEnd(begin);
  Hits any = {};
  for (size_t i = 0; i < count; ++i) {
    // Near the end, vectors start before the block.
    const size_t block = begin + i * kBlockBytes;
    const size_t start = std::min(block, text.size() - kBlockBytes);
    Hits hits = Vectors::Members(roles, bytes + start);
    hits = {hits.ascii >> (block - start), hits.wide >> (block - start)};
    if (hits.wide != 0) {
      const uint8_t* const character = bytes + block + __builtin_ctzll(hits.wide);
      const size_t window = std::min(block, text.size() - kWindow);
      if (__builtin_popcountll(hits.wide) > 2 && *character < 0xF0) {
        hits.wide &= ~(Vectors::Inert(Row(roles, character), bytes + window) >> (block - window));
      }
      hits.wide = LookUpLeads(roles, text, block, hits.wide, context_end);
    }
    state.blocks[i] = hits;
    any = {any.ascii | hits.ascii, any.wide | hits.wide};
  }
  return any;
}

#endif
#if defined(__aarch64__)

struct Neon {
  static uint8x16_t Bits() { return vreinterpretq_u8_u64(vdupq_n_u64(kBitOfNibble)); }

  // A bit for each byte of test(0) to test(48).
  template <class Test>
  static uint64_t Mask(const Test& test) {
    const auto part = [&](int at) { return test(at) & Bits(); };
    const uint8x16_t sums = vpaddq_u8(vpaddq_u8(part(0), part(16)), vpaddq_u8(part(32), part(48)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
  }

  static Hits Members(const Roles& roles, const uint8_t* block) {
    const auto members = [&](const uint8_t* set, uint8_t flip) {
      return Mask([&](int at) {
        const uint8x16_t bytes = vld1q_u8(block + at) ^ flip;
        return vtstq_u8(vqtbl1q_u8(vld1q_u8(set), bytes & 0x8F), vqtbl1q_u8(Bits(), bytes >> 4));
      });
    };
    return {members(roles.ascii, 0), members(roles.leads, 0x80)};
  }

  static uint64_t Inert(const Row& row, const uint8_t* block) {
    const uint8x16x2_t active = {vld1q_u8(row.active), vld1q_u8(row.active + 16)};
    return Mask([&](int at) {
      const uint8x16_t middle = vld1q_u8(block + at + row.middle);
      const uint8x16_t last = vld1q_u8(block + at + row.middle + 1);
      const uint8x16_t eight = vqtbl2q_u8(active, (middle & 3) << 3 | (last >> 3 & 7));
      return vceqzq_u8(((vld1q_u8(block + at) & row.lead_mask) ^ row.lead) |
                       ((middle & 0xFC) ^ row.prefix) | (eight & vqtbl1q_u8(Bits(), last & 7)));
    });
  }
};

Hits ScanNeon(ScanState& state, std::string_view text, size_t begin) {
  return ScanFiltered<Neon>(state, text, begin);
}

#elif defined(__x86_64__)

#define RX_AVX2 [[gnu::target(RX_AVX2_FEATURES)]]
#define RX_AVX512 [[gnu::target(RX_AVX512_FEATURES)]]

__m128i LoadSet(const uint8_t* set) {
  return _mm_load_si128(reinterpret_cast<const __m128i*>(set));
}

struct Avx2 {
  RX_AVX2 static __m256i Load(const uint8_t* bytes) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
  }
  RX_AVX2 static __m256i Splat(int byte) { return _mm256_set1_epi8(static_cast<char>(byte)); }
  RX_AVX2 static __m256i LookUp(const uint8_t* table, __m256i index) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(LoadSet(table)), index);
  }
  RX_AVX2 static __m256i Bit(__m256i number) {
    return _mm256_shuffle_epi8(_mm256_set1_epi64x(kBitOfNibble), number & Splat(7));
  }
  RX_AVX2 static uint64_t Equal(__m256i a, __m256i b) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)));
  }

  RX_AVX2 static Hits Members(const Roles& roles, const uint8_t* block) {
    Hits found = {};
    for (int at = 0; at < 64; at += 32) {
      const __m256i bytes = Load(block + at), bit = Bit(_mm256_srli_epi16(bytes, 4));
      found.ascii |= Equal(LookUp(roles.ascii, bytes) & bit, bit) << at;
      found.wide |= Equal(LookUp(roles.leads, bytes ^ Splat(0x80)) & bit, bit) << at;
    }
    return found;
  }

  RX_AVX2 static uint64_t Inert(const Row& row, const uint8_t* block) {
    uint64_t inert = 0;
    for (int at = 0; at < 64; at += 32) {
      const __m256i middle = Load(block + at + row.middle),
                    last = Load(block + at + row.middle + 1);
      const __m256i index =
          (_mm256_slli_epi16(middle, 3) & Splat(8)) | (_mm256_srli_epi16(last, 3) & Splat(7));
      const __m256i eight = _mm256_blendv_epi8(
          LookUp(row.active, index), LookUp(row.active + 16, index), _mm256_slli_epi16(middle, 6));
      const __m256i objections = ((Load(block + at) & Splat(row.lead_mask)) ^ Splat(row.lead)) |
                                 ((middle & Splat(0xFC)) ^ Splat(row.prefix)) | (eight & Bit(last));
      inert |= Equal(objections, _mm256_setzero_si256()) << at;
    }
    return inert;
  }
};

RX_AVX2 [[gnu::flatten]] Hits ScanAvx2(ScanState& state, std::string_view text, size_t begin) {
  return ScanFiltered<Avx2>(state, text, begin);
}

// A constant in memory. GCC would otherwise broadcast it from a register in every block.
template <uint32_t kWord>
RX_AVX512 inline __m512i Repeat() {
  alignas(64) static const uint32_t kWords[16] = {kWord, kWord, kWord, kWord, kWord, kWord,
                                                  kWord, kWord, kWord, kWord, kWord, kWord,
                                                  kWord, kWord, kWord, kWord};
  __m512i vector;
  asm("vmovdqa64 %1, %0" : "=v"(vector) : "m"(kWords));
  return vector;
}

template <uint8_t kByte>
RX_AVX512 inline __m512i Splat() {
  return Repeat<kByte * 0x01010101u>();
}

RX_AVX512 inline __m512i LookUp128(const uint8_t* table, __m512i index) {
  return _mm512_permutex2var_epi8(_mm512_load_si512(table), index, _mm512_load_si512(table + 64));
}

RX_AVX512 inline __m512i PageOf(__m512i top, __m512i middle) {
  return (_mm512_slli_epi16(top, 3) & Splat<0xF8>()) | (_mm512_srli_epi16(middle, 3) & Splat<7>());
}

// A block with three more bytes of text after it.
struct InnerBlock {
  RX_AVX512 __m512i Load(size_t shift) const { return _mm512_loadu_si512(bytes + shift); }
  const char* bytes;
};

// A block that has zeros after the text's end.
struct LastBlock {
  RX_AVX512 __m512i Load(size_t shift) const {
    const size_t skipped = std::min(shift, left);
    return _mm512_maskz_loadu_epi8(_bzhi_u64(~uint64_t{0}, left - skipped), bytes + skipped);
  }
  const char* bytes;
  size_t left;
};

// As LookUpLeads, for all the characters at once: each page of roles is one permutation.
// `carry` tells whether the last block ended in a character that is not inert.
template <class Block>
RX_AVX512 [[gnu::always_inline]] inline uint64_t LookUpPages(ScanState& state, Block block,
                                                             __mmask64 leads,
                                                             unsigned char& carry) {
  const Roles& roles = state.roles;
  const __m512i first = block.Load(0), second = block.Load(1), third = block.Load(2);
  const __mmask64 three = _mm512_cmpge_epu8_mask(first, Splat<0xE0>());
  const __mmask64 four = _mm512_cmpge_epu8_mask(first, Splat<0xF0>());

  // These end in bits 12 to 16, 6 to 11 and 0 to 5 of each code point.
  __m512i top = _mm512_maskz_mov_epi8(three, first);
  __m512i middle = _mm512_mask_mov_epi8(first, three, second);
  __m512i bottom = _mm512_mask_mov_epi8(second, three, third);
  __m512i page = PageOf(top, middle);
  __m512i packed = LookUp128(roles.pages, page);
  __mmask64 paged = leads;
  if (__builtin_expect(four != 0, false)) {
    middle = _mm512_mask_mov_epi8(middle, four, third);
    bottom = _mm512_mask_mov_epi8(bottom, four, block.Load(3));
    page = PageOf(_mm512_mask_mov_epi8(top, four, second), middle);
    const __mmask64 plane_one = _mm512_mask_cmplt_epu8_mask(
        _mm512_cmpeq_epi8_mask(first, Splat<0xF0>()), second, Splat<0xA0>());
    packed = _mm512_mask_mov_epi8(packed, four, Splat<0xFF>());
    packed = _mm512_mask_mov_epi8(packed, plane_one, LookUp128(roles.pages + 128, page));
    paged &= ~four | plane_one;
  }

  const __m512i place =
      (_mm512_slli_epi16(middle, 4) & Splat<0x70>()) | (_mm512_srli_epi16(bottom, 2) & Splat<15>());
  __mmask64 mixed = _mm512_mask_cmpeq_epi8_mask(leads, packed, Splat<Roles::kMixedPage>());
  const auto look_up =
      [&](uint8_t number) __attribute__((target(RX_AVX512_FEATURES), always_inline)) {
        const __mmask64 same = _mm512_mask_cmpeq_epi8_mask(paged, page, _mm512_set1_epi8(number));
        const __m512i found = LookUp128(roles.packed + number * Roles::kPageBytes, place);
        packed = _mm512_mask_mov_epi8(packed, same, found);
        mixed = _kandn_mask64(same, mixed);
      };
  // Guessing the pages takes them out of the chain of dependent instructions.
  for (const uint8_t number : state.recent_pages) look_up(number);
  while (__builtin_expect(mixed != 0, false)) {
    state.recent_pages[2] = state.recent_pages[1];
    state.recent_pages[1] = state.recent_pages[0];
    state.recent_pages[0] = _mm512_cvtsi512_si32(_mm512_maskz_compress_epi8(mixed, page));
    look_up(state.recent_pages[0]);
  }

  const __m512i low_bit = _mm512_shuffle_epi8(Repeat<0x40100401>(), bottom & Splat<3>());
  uint64_t low = _mm512_mask_test_epi8_mask(leads, packed, low_bit);
  uint64_t high = _mm512_mask_test_epi8_mask(leads, packed, _mm512_add_epi8(low_bit, low_bit));
  // GCC would otherwise move these between mask and general registers several times.
  asm("" : "+r"(low), "+r"(high));
  // Adding a lead's bit to itself carries through its trail bytes, into the next character.
  const uint64_t trails = _mm512_cmplt_epi8_mask(first, Splat<0xC0>());
  unsigned long long follows;
  carry = _addcarry_u64(carry, low | high | trails, low | high, &follows);
  return high & (low | follows);
}

// The bytes in Roles::ascii and Roles::leads.
RX_AVX512 [[gnu::always_inline]] inline Hits Members(const Roles& roles, __m512i bytes) {
  const __m512i bit = _mm512_shuffle_epi8(_mm512_set1_epi64(kBitOfNibble),
                                          _mm512_srli_epi16(bytes, 4) & Splat<7>());
  const __m512i ascii_rows =
      _mm512_shuffle_epi8(_mm512_maskz_broadcast_i32x4(0xFFFF, LoadSet(roles.ascii)), bytes);
  const __m512i lead_rows = _mm512_shuffle_epi8(
      _mm512_maskz_broadcast_i32x4(0xFFFF, LoadSet(roles.leads)), bytes ^ Splat<0x80>());
  return {_mm512_test_epi8_mask(ascii_rows, bit), _mm512_test_epi8_mask(lead_rows, bit)};
}

// Takes two passes, since in most text a branch on whether a block has leads is mispredicted.
RX_AVX512 [[gnu::noinline]] Hits ScanBlocks(ScanState& state, std::string_view text, size_t begin) {
  const Roles& roles = state.roles;
  const char* const bytes = text.data() + begin;
  const size_t size = text.size() - begin, last = BlocksInChunk(text, begin) - 1;
  const auto block_at = [&](size_t i) {
    return LastBlock{bytes + i * kBlockBytes, std::min(size - i * kBlockBytes, 2 * kBlockBytes)};
  };
  Hits any = state.blocks[last] = Members(roles, block_at(last).Load(0));
  uint64_t with_leads = std::exchange(any.wide, 0) != 0;
  for (size_t i = last; i-- > 0;) {
    const Hits members = Members(roles, InnerBlock{bytes + i * kBlockBytes}.Load(0));
    state.blocks[i] = members;
    any.ascii |= members.ascii;
    with_leads = 2 * with_leads + (members.wide != 0);
  }

  unsigned char carry = begin != 0;
  for (size_t next = 0; with_leads != 0; with_leads &= with_leads - 1) {
    const size_t i = __builtin_ctzll(with_leads);
    carry &= i == std::exchange(next, i + 1);
    const LastBlock block = block_at(i);
    uint64_t& wide = state.blocks[i].wide;
    wide = block.left >= kBlockBytes + 3 ? LookUpPages(state, InnerBlock{block.bytes}, wide, carry)
                                         : LookUpPages(state, block, wide, carry);
    any.wide |= wide;
  }
  return any;
}

RX_AVX512 Hits ScanAvx512(ScanState& state, std::string_view text, size_t begin) {
  if (text.size() > kBlockBytes) return ScanBlocks(state, text, begin);
  const LastBlock block = {text.data(), text.size()};
  Hits hits = Members(state.roles, block.Load(0));
  unsigned char carry = 0;
  if (hits.wide != 0) hits.wide = LookUpPages(state, block, hits.wide, carry);
  return state.blocks[0] = hits;
}

#endif

}  // namespace

void Roles::Set(int32_t code_point, Role role) {
  if (code_point < 0x80) {
    // A scanner may pad the text with zeros.
    if (role == Role::kAlways && code_point != 0) AddByte(ascii, code_point);
  } else if (role != Role::kInert) {
    packed[code_point / 4] |= static_cast<int>(role) << (code_point % 4 * 2);
    if (code_point < 0x10000) active[code_point / 8] |= 1 << code_point % 8;
    AddByte(leads, LeadByte(code_point));
  }
}

void Roles::Finish() {
  for (int lead = LeadByte(kLimit); lead <= LeadByte(0x10FFFF); ++lead) AddByte(leads, lead);
  for (size_t page = 0; page < sizeof(pages); ++page) {
    const uint8_t* bytes = packed + page * kPageBytes;
    const bool uniform = std::count(bytes, bytes + kPageBytes, bytes[0]) == kPageBytes;
    pages[page] = uniform ? bytes[0] : kMixedPage;
  }
}

Scanner::Scanner(const Roles& roles, [[maybe_unused]] Isa isa) : scan_(ScanScalar), state_(roles) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx2) scan_ = ScanAvx2;
  if (isa == Isa::kAvx512) scan_ = ScanAvx512;
#elif defined(__aarch64__)
  if (isa == Isa::kNeon) scan_ = ScanNeon;
#endif
}

}  // namespace ragged_ext::text
