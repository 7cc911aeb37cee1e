#include "kernels/core/text/joined_strings.h"

namespace ragged_ext::text {
namespace {

const Roles& SeparatorRoles() {
  static const Roles roles = [] {
    Roles made;
    made.Set(JoinedStrings::kSeparator, Role::kAlways);
    made.Finish();
    return made;
  }();
  return roles;
}

}  // namespace

JoinedStrings::JoinedStrings(Isa isa) : scanner_(SeparatorRoles(), isa) {}

bool JoinedStrings::Split(std::string_view text, int count) {
  int found = starts_[0] = 0;
  for (size_t chunk = 0; chunk < text.size(); chunk += kChunkBytes) {
    scanner_.Scan(text, chunk);
    for (size_t block = 0, blocks = BlocksInChunk(text, chunk); block < blocks; ++block) {
      const uint32_t after = chunk + block * kBlockBytes + 1;
      // Most blocks take one turn. A loop that stopped at the last bit would be mispredicted.
      for (uint64_t bits = scanner_[block].ascii; bits != 0;) {
#pragma GCC unroll 12
        for (int i = 0; i < 12; ++i, bits &= bits - 1) {
          starts_[found + 1] = after + __builtin_ctzll(bits | uint64_t{1} << 63);
          found += bits != 0;
        }
      }
      if (found > count) return false;
    }
  }
  return found == count;
}

}  // namespace ragged_ext::text
