// Fuzzes every scanner that this CPU has against a plain loop, on random roles. It needs no ICU.
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "kernels/core/text/scanner.h"
#include "tests/native/text_expect.h"

namespace ragged_ext::text {
namespace {

constexpr int32_t kCodePoints = 0x110000;

std::string Utf8(uint32_t c) {
  if (c < 0x80) return {static_cast<char>(c)};
  const int size = c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
  std::string bytes(size, '\0');
  for (int i = size - 1; i > 0; --i, c >>= 6) bytes[i] = static_cast<char>(0x80 | (c & 63));
  bytes[0] = static_cast<char>(0xFF00 >> size | c);
  return bytes;
}

// Stretches of code points are all inert, of one other role, or mixed more or less densely.
std::vector<Role> RandomRoles(Random& random) {
  std::vector<Role> roles(kCodePoints, Role::kAlways);
  for (int32_t first = 0; first < Roles::kLimit;) {
    const int32_t last =
        std::min<int32_t>(Roles::kLimit, first + 1 + random.Below(first / 4 + 200));
    const size_t kind = random.Below(8);
    for (; first < last; ++first) {
      const bool drawn = kind == 4 || (kind == 5 && random.Below(16) == 0);
      roles[first] = static_cast<Role>(kind < 4 ? kind : drawn ? random.Below(4) : 0);
    }
  }
  for (int c = 0; c < 0x80; ++c) roles[c] = c > 0 && random.Below(8) == 0 ? Role::kAlways : Role{};
  return roles;
}

enum class Verdict { kMiss, kAscii, kWide, kEither };

// A text, and what the scan must say of each of its bytes.
struct Sample {
  Sample(const std::vector<Role>& roles, Random& random) {
    static constexpr uint32_t kLimits[] = {0x80, 0x800, 0x10000, 0x20400, kCodePoints};
    const size_t size = random.Below(random.Below(50) == 0 ? 3 * kChunkBytes : 200);
    const bool ill_formed = random.Below(4) == 0;
    const uint32_t script = random.Below(random.Pick(kLimits));
    bool after_context = false;
    size_t damage_end = 0;
    while (text.size() < size) {
      if (ill_formed && random.Below(8) == 0) {
        // A cut character, or a stray byte. Either may be a hit, and may cause one.
        const std::string cut = Utf8(0x800 + random.Below(0x20000)).substr(0, 1 + random.Below(2));
        text += random.Below(2) ? cut : std::string(1, 0x80 + random.Below(0x80));
        verdicts.resize(text.size(), Verdict::kEither);
        damage_end = text.size() + 3;
        after_context = false;
        continue;
      }
      const uint32_t c = random.Below(4) == 0 ? random.Below(random.Pick(kLimits))
                                              : (script + random.Below(200)) % kCodePoints;
      // What comes before the text, or before a chunk, is unknown to a scan.
      const bool unknown = text.size() % kChunkBytes < 4 || text.size() <= damage_end;
      const Verdict follower = after_context ? Verdict::kWide
                               : unknown     ? Verdict::kEither
                                             : Verdict::kMiss;
      const Verdict always = c < 0x80 ? Verdict::kAscii : Verdict::kWide;
      const Verdict verdict = roles[c] == Role::kAlways     ? always
                              : roles[c] == Role::kFollower ? follower
                                                            : Verdict::kMiss;
      verdicts.push_back(verdict);
      text += Utf8(c);
      verdicts.resize(text.size(), Verdict::kMiss);
      after_context = c >= 0x80 && roles[c] != Role::kInert;
    }
  }

  std::string text;
  std::vector<Verdict> verdicts;
};

void Check(Scanner& scanner, const Sample& sample, std::string_view isa) {
  const ExactBytes bytes(sample.text);
  for (size_t chunk = 0; chunk == 0 || chunk < sample.text.size(); chunk += kChunkBytes) {
    Hits any = scanner.Scan(bytes, chunk), seen = {};
    for (size_t block = 0; block < BlocksInChunk(bytes, chunk); ++block) {
      const Hits hits = scanner[block];
      seen = {seen.ascii | hits.ascii, seen.wide | hits.wide};
      for (size_t bit = 0; bit < kBlockBytes; ++bit) {
        const size_t at = chunk + block * kBlockBytes + bit;
        const Verdict verdict = at < sample.text.size() ? sample.verdicts[at] : Verdict::kMiss;
        const bool ascii = hits.ascii >> bit & 1, wide = hits.wide >> bit & 1;
        Expect(ascii == (verdict == Verdict::kAscii) &&
                   (verdict == Verdict::kEither || wide == (verdict == Verdict::kWide)),
               isa, sample.text);
      }
    }
    Expect(any.ascii == seen.ascii && any.wide == seen.wide, isa, sample.text);
  }
}

}  // namespace
}  // namespace ragged_ext::text

int main() {
  using namespace ragged_ext;
  using namespace ragged_ext::text;
  for (const Isa isa : SupportedIsas()) {
    Random random(1);
    for (int round = Rounds(12); round > 0; --round) {
      const std::vector<Role> plain = RandomRoles(random);
      const auto roles = std::make_unique<Roles>();
      for (int32_t c = 0; c < Roles::kLimit; ++c) roles->Set(c, plain[c]);
      roles->Finish();
      Scanner scanner(*roles, isa);
      for (int i = 0; i < 600; ++i) Check(scanner, Sample(plain, random), IsaName(isa));
    }
    std::printf("%s passed\n", std::string(IsaName(isa)).c_str());
  }
}
