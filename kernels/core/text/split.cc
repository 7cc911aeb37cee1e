#include "kernels/core/text/split.h"

#include <unicode/uchar.h>

#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {
namespace {

Roles MakeWhitespaceRoles() {
  Roles roles;
  for (UChar32 c = 0; c < Roles::kLimit; ++c) {
    if (u_isUWhiteSpace(c)) roles.Set(c, Role::kAlways);
  }
  roles.Finish();
  return roles;
}

const Roles& WhitespaceRoles() {
  static const Roles roles = MakeWhitespaceRoles();
  return roles;
}

}  // namespace

WhitespaceSplitter::WhitespaceSplitter(Isa isa) : scanner_(WhitespaceRoles(), isa) {}

bool WhitespaceSplitter::CanCutBefore(int32_t code_point) { return u_isUWhiteSpace(code_point); }

// Calls visit(offset, starts, ends) with a bit for each byte at which a token starts or ends.
template <class Visit>
[[gnu::always_inline]] inline void WhitespaceSplitter::ForEachBlock(std::string_view text,
                                                                    const Visit& visit) {
  CheckStringBytes(text.size(), "a string");
  uint64_t overhang = 0, after_space = 1;
  for (size_t chunk = 0; chunk < text.size(); chunk += kChunkBytes) {
    scanner_.Scan(text, chunk);
    for (size_t block = 0, blocks = BlocksInChunk(text, chunk); block < blocks; ++block) {
      const size_t offset = chunk + block * kBlockBytes, left = text.size() - offset;
      uint64_t space =
          scanner_[block].ascii | overhang | (left < kBlockBytes ? ~uint64_t{0} << left : 0);
      overhang = 0;
      for (uint64_t wide = scanner_[block].wide; wide != 0; wide &= wide - 1) {
        const size_t bit = __builtin_ctzll(wide);
        size_t end = offset + bit;
        if (!u_isUWhiteSpace(Next(text, end))) continue;
        const uint64_t bytes = (uint64_t{1} << (end - offset - bit)) - 1;
        space |= bytes << bit;
        overhang = bytes >> 1 >> (kBlockBytes - 1 - bit);
      }
      const uint64_t follows_space = space << 1 | after_space;
      after_space = space >> (kBlockBytes - 1);
      visit(offset, ~space & follows_space, space & ~follows_space);
    }
  }
  if (!after_space) visit(text.size(), 0, 1);
}

int64_t WhitespaceSplitter::Count(std::string_view text) {
  int64_t count = 0;
  ForEachBlock(text,
               [&](size_t, uint64_t starts, uint64_t) { count += __builtin_popcountll(starts); });
  return count;
}

void WhitespaceSplitter::Find(std::string_view text, int64_t* starts, int64_t* ends,
                              size_t origin) {
  ForEachBlock(text, [&](size_t offset, uint64_t start_bits, uint64_t end_bits) {
    offset += origin;
    // A block has as many of one as of the other, but for one token at either edge.
    for (; start_bits != 0 && end_bits != 0;
         start_bits &= start_bits - 1, end_bits &= end_bits - 1) {
      *starts++ = offset + __builtin_ctzll(start_bits);
      *ends++ = offset + __builtin_ctzll(end_bits);
    }
    if (start_bits != 0) *starts++ = offset + __builtin_ctzll(start_bits);
    if (end_bits != 0) *ends++ = offset + __builtin_ctzll(end_bits);
  });
}

}  // namespace ragged_ext::text
