#include "kernels/core/text/scanner.h"

#include <algorithm>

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

// Turns the roles of each block's characters into hits, remembering how the last block ended.
class Followers {
 public:
  // What comes before a chunk is not looked at, so it may be anything.
  explicit Followers(size_t begin) : carry_(begin == 0 ? 0 : 0xF) {}

  void SkipInertBlock() { carry_ = 0; }

  // `low` and `high` are the bits of the roles. The others mark leads of that length or more.
  uint64_t Resolve(uint64_t low, uint64_t high, uint64_t three, uint64_t four) {
    const uint64_t active = low | high;
    const uint64_t of_two = active & ~three, of_three = active & three & ~four;
    const uint64_t of_four = active & four;
    const uint64_t follows = of_two << 2 | of_three << 3 | of_four << 4 | carry_;
    carry_ = of_two >> 62 | of_three >> 61 | of_four >> 60;
    return high & (low | follows);
  }

 private:
  uint64_t carry_;
};

// A filter gives the bytes of a block that are in Roles::ascii and in Roles::leads.
Hits FilterBytes(const Roles& roles, const uint8_t* bytes, size_t count) {
  Hits found = {};
  for (size_t i = count; i-- > 0;) {
    const unsigned byte = bytes[i], wide = byte >> 7;
    const uint64_t member = (wide ? roles.leads : roles.ascii)[byte & 15] >> (byte >> 4 & 7) & 1;
    found.ascii = found.ascii * 2 + (member & ~wide);
    found.wide = found.wide * 2 + (member & wide);
  }
  return found;
}

Hits FilterScalar(const Roles& roles, const uint8_t* block) {
  return FilterBytes(roles, block, kBlockBytes);
}

// Decodes the character at each of `leads`, with no check: an ill-formed one may get any role.
[[gnu::always_inline]] inline uint64_t LookUpLeads(const Roles& roles, const uint8_t* block,
                                                   size_t left, uint64_t leads,
                                                   Followers& followers) {
  uint64_t low = 0, high = 0, three = 0, four = 0;
  for (; leads != 0; leads &= leads - 1) {
    const size_t at = __builtin_ctzll(leads);
    const uint32_t lead = block[at];
    const auto trail = [&](size_t i) -> uint32_t { return block[std::min(at + i, left - 1)] & 63; };
    const uint64_t bit = uint64_t{1} << at;
    uint32_t code_point = (lead & 31) << 6 | trail(1);
    if (lead >= 0xE0) {
      three |= bit;
      code_point = code_point << 6 | trail(2);
      if (lead >= 0xF0) {
        four |= bit;
        code_point = (code_point & 0x7FFF) << 6 | trail(3);
      }
    }
    const uint64_t role = code_point < Roles::kLimit ? roles.Get(code_point) : 3;
    low |= (role & 1) << at;
    high |= (role >> 1) << at;
  }
  return followers.Resolve(low, high, three, four);
}

// The scanner for instruction sets with 16-byte tables: lead bytes clear whole scripts.
template <Hits (*Filter)(const Roles&, const uint8_t*)>
[[gnu::always_inline]] inline Hits ScanFiltered(const Roles& roles, std::string_view text,
                                                size_t begin, Hits* blocks) {
  const auto* block = reinterpret_cast<const uint8_t*>(text.data()) + begin;
  Followers followers(begin);
  Hits any = {};
  for (size_t i = 0, count = BlocksInChunk(text, begin); i < count; ++i) {
    const size_t left = text.size() - begin - i * kBlockBytes;
    const uint8_t* bytes = block + i * kBlockBytes;
    Hits hits;
    if (text.size() < kBlockBytes) {
      hits = FilterBytes(roles, bytes, left);
    } else {
      const size_t overlap = left < kBlockBytes ? kBlockBytes - left : 0;
      hits = Filter(roles, bytes - overlap);
      hits = {hits.ascii >> overlap, hits.wide >> overlap};
    }
    blocks[i] = hits = {hits.ascii, LookUpLeads(roles, bytes, left, hits.wide, followers)};
    any = {any.ascii | hits.ascii, any.wide | hits.wide};
  }
  return any;
}

Hits ScanScalar(const Roles& roles, std::string_view text, size_t begin, Hits* blocks) {
  return ScanFiltered<FilterScalar>(roles, text, begin, blocks);
}

#if defined(__x86_64__) || defined(__aarch64__)
// Byte i is 1 << i: the bit of a byte set that a high nibble selects.
constexpr uint64_t kBitOfNibble = 0x8040201008040201;
#endif

#if defined(__aarch64__)

Hits FilterNeon(const Roles& roles, const uint8_t* block) {
  const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(kBitOfNibble));
  const auto members = [&](const uint8_t* set, uint8_t flip) {
    uint8x16_t parts[4];
    for (int i = 0; i < 4; ++i) {
      const uint8x16_t bytes = veorq_u8(vld1q_u8(block + 16 * i), vdupq_n_u8(flip));
      const uint8x16_t row = vqtbl1q_u8(vld1q_u8(set), vandq_u8(bytes, vdupq_n_u8(0x8F)));
      parts[i] = vandq_u8(vtstq_u8(row, vqtbl1q_u8(bits, vshrq_n_u8(bytes, 4))), bits);
    }
    const uint8x16_t sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
  };
  return {members(roles.ascii, 0), members(roles.leads, 0x80)};
}

Hits ScanNeon(const Roles& roles, std::string_view text, size_t begin, Hits* blocks) {
  return ScanFiltered<FilterNeon>(roles, text, begin, blocks);
}

#elif defined(__x86_64__)

#define RX_AVX2 [[gnu::target(RX_AVX2_FEATURES)]]
#define RX_AVX512 [[gnu::target(RX_AVX512_FEATURES)]]

__m128i LoadSet(const uint8_t* set) {
  return _mm_load_si128(reinterpret_cast<const __m128i*>(set));
}

// The bytes below 0x80 that are in `set`.
RX_AVX2 inline uint64_t Members(const uint8_t* set, __m256i bytes) {
  const __m256i row = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(LoadSet(set)), bytes);
  const __m256i nibble = _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(7);
  const __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x(kBitOfNibble), nibble);
  return static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(row & bit, bit)));
}

RX_AVX2 inline Hits FilterAvx2(const Roles& roles, const uint8_t* block) {
  Hits found = {};
  for (int half = 0; half < 64; half += 32) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block + half));
    found.ascii |= Members(roles.ascii, bytes) << half;
    found.wide |= Members(roles.leads, bytes ^ _mm256_set1_epi8(-128)) << half;
  }
  return found;
}

RX_AVX2 Hits ScanAvx2(const Roles& roles, std::string_view text, size_t begin, Hits* blocks) {
  return ScanFiltered<FilterAvx2>(roles, text, begin, blocks);
}

RX_AVX512 inline __m512i Splat(int byte) { return _mm512_set1_epi8(static_cast<char>(byte)); }

RX_AVX512 inline __m512i LookUp128(const uint8_t* table, __m512i index) {
  return _mm512_permutex2var_epi8(_mm512_load_si512(table), index, _mm512_load_si512(table + 64));
}

// The 64 bytes from block[shift], with zeros after the text's end.
RX_AVX512 inline __m512i Load(const char* block, size_t left, size_t shift) {
  if (left >= kBlockBytes + shift) return _mm512_loadu_si512(block + shift);
  const uint64_t valid = _bzhi_u64(~uint64_t{0}, left > shift ? left - shift : 0);
  return _mm512_maskz_loadu_epi8(valid, block + std::min(shift, left));
}

// As LookUpLeads, for all the characters at once: each page of roles is one permutation.
RX_AVX512 inline uint64_t LookUpPages(const Roles& roles, const char* block, size_t left,
                                      __m512i first, uint64_t leads, Followers& followers) {
  const __m512i second = Load(block, left, 1), third = Load(block, left, 2);
  const uint64_t three = _mm512_cmpge_epu8_mask(first, Splat(0xE0));
  const uint64_t four = _mm512_cmpge_epu8_mask(first, Splat(0xF0));

  // These end in bits 12 to 15, 6 to 11 and 0 to 5 of each code point.
  __m512i top = _mm512_maskz_mov_epi8(three, first);
  __m512i middle = _mm512_mask_mov_epi8(first, three, second);
  __m512i bottom = _mm512_mask_mov_epi8(second, three, third);
  if (four != 0) {
    top = _mm512_mask_mov_epi8(top, four, second);
    middle = _mm512_mask_mov_epi8(middle, four, third);
    bottom = _mm512_mask_mov_epi8(bottom, four, Load(block, left, 3));
  }
  // A three-byte lead has bit 4 clear, and the second byte of plane 1 has it set.
  const __m512i page =
      (_mm512_slli_epi16(top, 3) & Splat(0xF8)) | (_mm512_srli_epi16(middle, 3) & Splat(7));
  const __m512i place =
      (_mm512_slli_epi16(middle, 4) & Splat(0x70)) | (_mm512_srli_epi16(bottom, 2) & Splat(15));

  __m512i packed = LookUp128(roles.pages, page);
  if (four != 0) {
    const uint64_t plane_one =
        _mm512_cmpeq_epi8_mask(first, Splat(0xF0)) & _mm512_cmplt_epu8_mask(second, Splat(0xA0));
    packed = _mm512_mask_mov_epi8(packed, four, Splat(0xFF));
    packed = _mm512_mask_mov_epi8(packed, plane_one, LookUp128(roles.pages + 128, page));
  }
  uint64_t mixed = _mm512_mask_cmpeq_epi8_mask(leads, packed, Splat(Roles::kMixedPage));
  while (mixed != 0) {
    const __m512i wanted =
        _mm512_maskz_permutexvar_epi8(~uint64_t{0}, Splat(_tzcnt_u64(mixed)), page);
    const uint64_t same = _mm512_mask_cmpeq_epi8_mask(mixed, page, wanted);
    const uint8_t* table = roles.packed + (_mm512_cvtsi512_si32(wanted) & 255) * Roles::kPageBytes;
    packed = _mm512_mask_mov_epi8(packed, same, LookUp128(table, place));
    mixed &= ~same;
  }

  const __m512i low_bit = _mm512_shuffle_epi8(_mm512_set1_epi32(0x40100401), bottom & Splat(3));
  return followers.Resolve(
      _mm512_mask_test_epi8_mask(leads, packed, low_bit),
      _mm512_mask_test_epi8_mask(leads, packed, _mm512_add_epi8(low_bit, low_bit)), three, four);
}

RX_AVX512 Hits ScanAvx512(const Roles& roles, std::string_view text, size_t begin, Hits* blocks) {
  const __m512i ascii = _mm512_maskz_broadcast_i32x4(0xFFFF, LoadSet(roles.ascii));
  const __m512i lead_set = _mm512_maskz_broadcast_i32x4(0xFFFF, LoadSet(roles.leads));
  Followers followers(begin);
  Hits any = {};
  for (size_t i = 0, count = BlocksInChunk(text, begin); i < count; ++i) {
    const size_t left = text.size() - begin - i * kBlockBytes;
    const char* block = text.data() + begin + i * kBlockBytes;
    const __m512i bytes = Load(block, left, 0);
    const __m512i bit = _mm512_shuffle_epi8(_mm512_set1_epi64(kBitOfNibble),
                                            _mm512_srli_epi16(bytes, 4) & Splat(7));
    Hits hits = {_mm512_test_epi8_mask(_mm512_shuffle_epi8(ascii, bytes), bit),
                 _mm512_test_epi8_mask(_mm512_shuffle_epi8(lead_set, bytes ^ Splat(0x80)), bit)};
    if (hits.wide == 0) {
      followers.SkipInertBlock();
    } else {
      hits.wide = LookUpPages(roles, block, left, bytes, hits.wide, followers);
    }
    blocks[i] = hits;
    any = {any.ascii | hits.ascii, any.wide | hits.wide};
  }
  return any;
}

#endif

}  // namespace

void Roles::Set(int32_t code_point, Role role) {
  if (code_point < 0x80) {
    // A scanner may pad the text with zeros.
    if (role == Role::kAlways && code_point != 0) AddByte(ascii, code_point);
  } else if (role != Role::kInert) {
    packed[code_point / 4] |= static_cast<int>(role) << (code_point % 4 * 2);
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

Scanner ScannerFor(Isa isa) {
  switch (isa) {
#if defined(__x86_64__)
    case Isa::kAvx512:
      return ScanAvx512;
    case Isa::kAvx2:
      return ScanAvx2;
#elif defined(__aarch64__)
    case Isa::kNeon:
      return ScanNeon;
#endif
    default:
      return ScanScalar;
  }
}

}  // namespace ragged_ext::text
