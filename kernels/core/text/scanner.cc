#include "kernels/core/text/scanner.h"

#include <algorithm>
#include <cstring>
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

template <class Visit>
[[gnu::always_inline]] inline void ForEachBit(uint64_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<size_t>(__builtin_ctzll(bits)));
}

// Finds a block's hits from the two bits of each role, set at the character's first byte.
// Adding a lead's bit to itself carries through its trail bytes, into the next character.
// `carry` tells whether the last block ended in a character that is not inert.
[[gnu::always_inline]] inline uint64_t HitsOf(uint64_t low, uint64_t high, uint64_t trails,
                                              bool& carry) {
  const uint64_t active = low | high;
  uint64_t follows;
  const bool overflows = __builtin_add_overflow(active | trails, active, &follows);
  carry = overflows | __builtin_add_overflow(follows, uint64_t{carry}, &follows);
  return high & (low | follows);
}

// Has no branch, since many texts mix lengths, and no check: an ill-formed character may get any
// role.
[[gnu::always_inline]] inline uint32_t Decode(const uint8_t* bytes) {
  static constexpr uint8_t kLeadBits[4] = {31, 31, 15, 7}, kUnused[4] = {12, 12, 6, 0};
  const int kind = bytes[0] >> 4 & 3;
  return ((bytes[0] & kLeadBits[kind]) << 18 | (bytes[1] & 63) << 12 | (bytes[2] & 63) << 6 |
          (bytes[3] & 63)) >>
         kUnused[kind];
}

// The 128 code points, of two or three bytes, around a character. They usually hold its script.
struct Row {
  Row(const Roles& roles, const uint8_t* character)
      : middle(character[0] >= 0xE0),
        lead_mask(middle ? 0xFF : 0xFE),
        lead(character[0] & lead_mask),
        prefix(character[middle] & 0xFE) {
    std::memcpy(bits, roles.rows[Decode(character) / 128], sizeof(bits));
  }

  int middle;  // The place of the last byte but one.
  uint8_t lead_mask, lead, prefix;
  alignas(16) uint8_t bits[2][16];
};

// The characters of a block that lie in a row, and the bits of their roles.
struct RowMatch {
  uint64_t inside, low, high;
};

// The scanner for instruction sets with small tables. Lead bytes clear whole scripts, rows settle
// most of the rest, and only what is left is decoded. Each step is a pass over the chunk, since a
// choice for each block would often be mispredicted. `Vectors` has functions of 64 bytes.
template <class Vectors>
class ChunkScan {
 public:
  ChunkScan(ScanState& state, std::string_view text, size_t begin)
      : roles_(state.roles),
        blocks_(state.blocks),
        bytes_(reinterpret_cast<const uint8_t*>(text.data()) + begin),
        count_(BlocksInChunk(text, begin)),
        inner_((std::max(text.size() - begin, kOverhang) - kOverhang) / kBlockBytes) {
    if (inner_ >= count_) return;
    // Compilers clear more than a block at once with an instruction that is slow to start.
    std::memset(last_, 0, kBlockBytes);
    std::memset(last_ + kBlockBytes, 0, kBlockBytes + kOverhang);
    text.copy(reinterpret_cast<char*>(last_), sizeof(last_), begin + inner_ * kBlockBytes);
  }

  // What comes before a chunk is not looked at, so `after_text` stands for any character.
  Hits Run(bool after_text) {
    uint64_t ascii = 0, with_leads = 0;
    for (size_t i = count_; i-- > 0;) {
      const Hits members = blocks_[i] = Vectors::Members(roles_, Block(i));
      ascii |= members.ascii;
      with_leads = 2 * with_leads + (members.wide != 0);
    }
    if (with_leads == 0) return {ascii, 0};
    int leads = 0;
    ForEachBit(with_leads, [&](size_t i) {
      leads += __builtin_popcountll(leads_[i] = blocks_[i].wide);
      blocks_[i].wide = low_[i] = 0;
    });
    DecodeLeads(SettleRows(with_leads, leads));

    uint64_t wide = 0, with_followers = 0;
    ForEachBit(with_leads, [&](size_t i) {
      wide |= blocks_[i].wide;
      with_followers |= blocks_[i].wide & ~low_[i];
    });
    if (with_followers == 0) return {ascii, wide};
    bool carry = after_text;
    size_t next = wide = 0;
    ForEachBit(with_leads, [&](size_t i) {
      carry &= i == std::exchange(next, i + 1);
      wide |= blocks_[i].wide = HitsOf(low_[i], blocks_[i].wide, Vectors::Trails(Block(i)), carry);
    });
    return {ascii, wide};
  }

 private:
  // A character may end this far after its block.
  static constexpr size_t kOverhang = 3;

  const uint8_t* Block(size_t i) const {
    return i < inner_ ? bytes_ + i * kBlockBytes : last_ + (i - inner_) * kBlockBytes;
  }

  // Takes the leads that it settles out of the blocks, and returns the blocks that still have some.
  uint64_t SettleRows(uint64_t pending, [[maybe_unused]] int leads) {
    if constexpr (Vectors::kHasRows) {
      // A block of a row costs about as much as decoding two characters.
      for (int chances = 2, cost;
           chances > 0 && leads > (cost = 2 * __builtin_popcountll(pending));) {
        const size_t i = chances == 2 ? __builtin_ctzll(pending) : 63 - __builtin_clzll(pending);
        const uint8_t* const character = Block(i) + __builtin_ctzll(leads_[i]);
        const int settled = *character < 0xF0 ? SettleRow(Row(roles_, character), pending) : 0;
        leads -= settled;
        chances -= settled < cost;
      }
    }
    return pending;
  }

  // Returns the number of characters in the row.
  int SettleRow(const Row& row, uint64_t& pending) {
    int settled = 0;
    ForEachBit(std::exchange(pending, 0), [&](size_t i) {
      const RowMatch match = Vectors::Match(row, Block(i));
      const uint64_t found = leads_[i] & match.inside;
      low_[i] |= match.low & found;
      blocks_[i].wide |= match.high & found;
      settled += __builtin_popcountll(found);
      pending |= uint64_t{(leads_[i] ^= found) != 0} << i;
    });
    return settled;
  }

  void DecodeLeads(uint64_t pending) {
    ForEachBit(pending, [&](size_t i) {
      const uint8_t* const block = Block(i);
      uint64_t low = 0, high = 0;
      ForEachBit(leads_[i], [&](size_t bit) {
        const uint64_t role = static_cast<uint64_t>(roles_.Get(Decode(block + bit)));
        low |= (role & 1) << bit;
        high |= (role >> 1) << bit;
      });
      low_[i] |= low;
      blocks_[i].wide |= high;
    });
  }

  const Roles& roles_;
  Hits* const blocks_;  // Until the last pass, `wide` has the high bits of the roles.
  const uint8_t* const bytes_;
  const size_t count_, inner_;  // The blocks after the inner ones are read from a padded copy.
  uint8_t last_[2 * kBlockBytes + kOverhang];
  uint64_t leads_[kChunkBlocks], low_[kChunkBlocks];
};

struct Scalar {
  static constexpr bool kHasRows = false;

  template <class Test>
  static uint64_t Mask(const uint8_t* block, const Test& test) {
    uint64_t mask = 0;
    for (size_t at = kBlockBytes; at-- > 0;) mask = 2 * mask + test(block[at]);
    return mask;
  }

  static Hits Members(const Roles& roles, const uint8_t* block) {
    const uint64_t members = Mask(block, [&](unsigned byte) {
      return (byte < 0x80 ? roles.ascii : roles.leads)[byte & 15] >> (byte >> 4 & 7) & 1;
    });
    const uint64_t wide = Mask(block, [](unsigned byte) { return byte >> 7; });
    return {members & ~wide, members & wide};
  }

  static uint64_t Trails(const uint8_t* block) {
    return Mask(block, [](unsigned byte) { return byte >> 6 == 2; });
  }
};

Hits ScanScalar(ScanState& state, std::string_view text, size_t begin) {
  return ChunkScan<Scalar>(state, text, begin).Run(begin != 0);
}

// Byte i is 1 << i.
[[maybe_unused]] constexpr uint64_t kBitOfNibble = 0x8040201008040201;

#if defined(__aarch64__)

struct Neon {
  static constexpr bool kHasRows = true;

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

  static uint64_t Trails(const uint8_t* block) {
    return Mask([&](int at) { return vceqq_u8(vld1q_u8(block + at) >> 6, vdupq_n_u8(2)); });
  }

  static RowMatch Match(const Row& row, const uint8_t* block) {
    const auto middle = [&](int at) { return vld1q_u8(block + at + row.middle); };
    const auto look_up = [&](const uint8_t* bits) {
      return Mask([&](int at) {
        const uint8x16_t last = middle(at + 1);
        return vtstq_u8(vqtbl1q_u8(vld1q_u8(bits), (middle(at) & 1) << 3 | (last >> 3 & 7)),
                        vqtbl1q_u8(Bits(), last & 7));
      });
    };
    const uint64_t inside = Mask([&](int at) {
      return vceqzq_u8(((vld1q_u8(block + at) & row.lead_mask) ^ row.lead) |
                       ((middle(at) & 0xFE) ^ row.prefix));
    });
    return {inside, look_up(row.bits[0]), look_up(row.bits[1])};
  }
};

Hits ScanNeon(ScanState& state, std::string_view text, size_t begin) {
  return ChunkScan<Neon>(state, text, begin).Run(begin != 0);
}

#elif defined(__x86_64__)

#define RX_AVX2 [[gnu::target(RX_AVX2_FEATURES)]]
#define RX_AVX512 [[gnu::target(RX_AVX512_FEATURES)]]

__m128i LoadSet(const uint8_t* set) {
  return _mm_load_si128(reinterpret_cast<const __m128i*>(set));
}

struct Avx2 {
  static constexpr bool kHasRows = true;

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

  RX_AVX2 static uint64_t Trails(const uint8_t* block) {
    return Equal(Load(block) & Splat(0xC0), Splat(0x80)) |
           Equal(Load(block + 32) & Splat(0xC0), Splat(0x80)) << 32;
  }

  RX_AVX2 static RowMatch Match(const Row& row, const uint8_t* block) {
    RowMatch match = {};
    for (int at = 0; at < 64; at += 32) {
      const __m256i middle = Load(block + at + row.middle),
                    last = Load(block + at + row.middle + 1), bit = Bit(last);
      const __m256i index =
          (_mm256_slli_epi16(middle, 3) & Splat(8)) | (_mm256_srli_epi16(last, 3) & Splat(7));
      match.low |= Equal(LookUp(row.bits[0], index) & bit, bit) << at;
      match.high |= Equal(LookUp(row.bits[1], index) & bit, bit) << at;
      const __m256i differences = ((Load(block + at) & Splat(row.lead_mask)) ^ Splat(row.lead)) |
                                  ((middle & Splat(0xFE)) ^ Splat(row.prefix));
      match.inside |= Equal(differences, _mm256_setzero_si256()) << at;
    }
    return match;
  }
};

RX_AVX2 [[gnu::flatten]] Hits ScanAvx2(ScanState& state, std::string_view text, size_t begin) {
  return ChunkScan<Avx2>(state, text, begin).Run(begin != 0);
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

// Finds the hits among all the leads at once: each page of roles is one permutation.
template <class Block>
RX_AVX512 [[gnu::always_inline]] inline uint64_t LookUpPages(ScanState& state, Block block,
                                                             __mmask64 leads, bool& carry) {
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
  return HitsOf(low, high, _mm512_cmplt_epi8_mask(first, Splat<0xC0>()), carry);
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

  bool carry = begin != 0;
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
  bool carry = false;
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
    for (int i = 0; i < 2 && code_point < 0x10000; ++i) {
      rows[code_point / 128][i][code_point % 128 / 8] |= (static_cast<int>(role) >> i & 1)
                                                         << code_point % 8;
    }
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
