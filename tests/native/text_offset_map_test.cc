// Fuzzes the offset map reader: what was written reads back, and nothing else gets past it.
#include <string>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/core/text/offset_map.h"
#include "kernels/core/text/utf8.h"
#include "tests/native/text_expect.h"

namespace ragged_ext::text {
namespace {

struct Edit {
  int64_t kept, removed, added;
};

// Gives `map` a header that fits its edits, as someone who crafts a map could.
std::string Seal(size_t source_bytes, std::string map) {
  FinishMap(source_bytes, map.data(), &map.back());
  return map;
}

std::string Write(const std::vector<Edit>& edits, int64_t source_bytes) {
  std::string map(sizeof(MapHeader) + edits.size() * kLongEditBytes, '\0');
  char* end = map.data() + sizeof(MapHeader);
  for (const Edit& edit : edits) end = WriteEdit(edit.kept, edit.removed, edit.added, end);
  return Seal(source_bytes, map.substr(0, end - map.data()) + kMapEnd);
}

bool Reads(std::string_view map, Alignment& alignment) {
  try {
    ReadMap(ExactBytes(map), alignment);
    return true;
  } catch (const InvalidInput&) {
    return false;
  }
}

int64_t Walk(const std::vector<Edit>& edits, int64_t rest, Side from, Rounding rounding,
             int64_t offset) {
  if (offset < 0) return 0;
  int64_t result = 0;
  for (const auto& [kept, removed, added] : edits) {
    const bool forward = from == Side::kSource;
    const int64_t before = forward ? removed : added, after = forward ? added : removed;
    if (offset < kept + before) {
      if (offset <= kept) return result + offset;
      return result + kept + (rounding == Rounding::kUp ? after : 0);
    }
    offset -= kept + before;
    result += kept + after;
  }
  return result + std::min(offset, rest);
}

void CheckRandomMap(Random& random) {
  const auto size = [&](size_t usual) -> int64_t {
    return random.Below(random.Below(20) == 0 ? 300 : usual);
  };
  std::vector<Edit> edits(size(6));
  const int64_t rest = size(4);
  int64_t source_bytes = rest;
  for (Edit& edit : edits) {
    edit = {size(4), 1 + size(4), size(5)};
    source_bytes += edit.kept + edit.removed;
  }
  const std::string map = Write(edits, source_bytes);
  Alignment alignment;
  Expect(Reads(map, alignment), "a written map reads", map);

  std::vector<int64_t> offsets(size(20));
  for (int64_t& offset : offsets) offset = static_cast<int64_t>(random.Below(source_bytes + 9)) - 2;
  if (random.Below(2)) std::sort(offsets.begin(), offsets.end());
  offsets.insert(offsets.end(), {INT64_MIN, INT64_MAX, (int64_t{1} << 32) + 1});
  std::vector<int64_t> found(offsets.size());
  for (const Side from : {Side::kSource, Side::kTarget}) {
    for (const Rounding rounding : {Rounding::kDown, Rounding::kUp}) {
      alignment.Translate(from, rounding, offsets.data(), offsets.size(), found.data());
      for (size_t i = 0; i < offsets.size(); ++i) {
        Expect(found[i] == Walk(edits, rest, from, rounding, offsets[i]), "equals a walk", map);
      }
    }
  }

  std::string damaged = map;
  damaged[random.Below(map.size())] ^= 1 + random.Below(255);
  Expect(!Reads(damaged, alignment), "a changed byte is refused", damaged);
  Expect(!Reads(map.substr(0, 1 + random.Below(map.size() - 1)), alignment), "a cut is refused",
         map);
  Expect(!Reads(map + std::string(1 + random.Below(15), '\0'), alignment), "more is refused", map);

  // With a right checksum, nonsense is refused, or still gives offsets inside the text.
  for (int i = 0; i < 3; ++i)
    damaged[random.Below(map.size())] = random.Below(3) ? 0xFF * (i % 2) : 9;
  damaged.resize(std::max(sizeof(MapHeader) + 1, damaged.size() - 2 * random.Below(3)));
  const int64_t claimed = random.Below(2) ? source_bytes : UINT32_MAX >> random.Below(3);
  if (Reads(Seal(claimed, damaged), alignment)) {
    alignment.Translate(Side::kTarget, Rounding::kUp, offsets.data(), offsets.size(), found.data());
    for (const int64_t offset : found)
      Expect(0 <= offset && offset <= claimed, "in range", damaged);
  }
}

void CheckLimits() {
  constexpr int64_t kMax = kMaxStringBytes;
  Alignment alignment;
  Expect(Reads(Write({{kMax - 1, 1, 1}}, kMax), alignment), "the longest text reads", "");
  const int32_t offsets[] = {INT32_MAX - 1, INT32_MAX};
  int32_t found[2];
  alignment.Translate(Side::kTarget, Rounding::kUp, offsets, 2, found);
  Expect(found[0] == offsets[0] && found[1] == offsets[1], "its last offsets are right", "");
  Expect(!Reads(Write({}, kMax + 1), alignment), "a longer source is refused", "");
  Expect(!Reads(Write({{0, 1, 2}}, kMax), alignment), "a longer target is refused", "");
  Expect(!Reads(Write({{UINT32_MAX, 1, 0}}, 0), alignment), "wrapping is refused", "");
  Expect(!Reads(Write({{0, 0, 300}}, 0), alignment), "an insertion is refused", "");
}

}  // namespace
}  // namespace ragged_ext::text

int main() {
  Random random(1);
  for (int round = Rounds(10000); round > 0; --round) ragged_ext::text::CheckRandomMap(random);
  ragged_ext::text::CheckLimits();
}
