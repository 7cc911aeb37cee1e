// Finds the characters of a given kind in UTF-8 text, 64 bytes at a time. It needs no ICU.
#ifndef KERNELS_CORE_TEXT_SCANNER_H_
#define KERNELS_CORE_TEXT_SCANNER_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/core/isa.h"

namespace ragged_ext::text {

enum class Role : uint8_t {
  kInert,     // Never a hit.
  kContext,   // Never a hit, but the next character may be.
  kFollower,  // A hit after any character that is not inert.
  kAlways,
};

// A role for each code point, laid out for vector look-ups. All start inert.
struct Roles {
  // Code points from here on count as kAlways.
  static constexpr int32_t kLimit = 0x20000;
  static constexpr int kPageCodePoints = 512;
  static constexpr int kPageBytes = kPageCodePoints / 4;
  static constexpr uint8_t kMixedPage = 1;

  // Gives an inert code point its role. ASCII has only kAlways, and is no context for a follower.
  void Set(int32_t code_point, Role role);
  // Fills in `pages` and the lead bytes, after the last Set.
  void Finish();

  Role Get(uint32_t code_point) const {
    if (code_point >= kLimit) return Role::kAlways;
    return static_cast<Role>(packed[code_point / 4] >> (code_point % 4 * 2) & 3);
  }

  alignas(64) uint8_t packed[kLimit / 4] = {};
  // The packed byte that fills each page, or kMixedPage.
  alignas(64) uint8_t pages[kLimit / kPageCodePoints] = {};
  // For each 128 code points below U+10000, the low bits of their roles and then the high bits.
  alignas(64) uint8_t rows[512][2][16] = {};
  // Sets of bytes: bit (byte >> 4 & 7) of element (byte & 15).
  alignas(16) uint8_t ascii[16] = {};
  alignas(16) uint8_t leads[16] = {};  // Those that can start a character that is not inert.
};

// Bit i stands for the character that starts at byte i of a block.
struct Hits {
  uint64_t ascii;
  uint64_t wide;  // May also hold ill-formed sequences, and a few followers of inert characters.
};

constexpr size_t kBlockBytes = 64;
constexpr size_t kChunkBlocks = 64;
constexpr size_t kChunkBytes = kChunkBlocks * kBlockBytes;

// What a scan reads and writes.
struct ScanState {
  explicit ScanState(const Roles& roles) : roles(roles) {}

  const Roles& roles;
  // Pages that the text used lately. They affect only the speed.
  uint8_t recent_pages[3] = {};
  Hits blocks[kChunkBlocks];
};

class Scanner {
 public:
  Scanner(const Roles& roles, Isa isa);

  // Scans the chunk of the text that starts at `begin`, and returns the union of its hits.
  Hits Scan(std::string_view text, size_t begin) { return scan_(state_, text, begin); }

  // The hits in a block of that chunk.
  Hits& operator[](size_t block) { return state_.blocks[block]; }

 private:
  Hits (*scan_)(ScanState& state, std::string_view text, size_t begin);
  ScanState state_;
};

inline size_t BlocksInChunk(std::string_view text, size_t begin) {
  const size_t blocks = (text.size() - begin + kBlockBytes - 1) / kBlockBytes;
  return blocks < kChunkBlocks ? blocks : kChunkBlocks;
}

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_SCANNER_H_
