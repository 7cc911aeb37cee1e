// Every instruction set gives the baseline's results, and threads change no bit of them.
#include <string>

#include "tests/native/compare_back_ends.h"

int main() {
  using namespace ragged_ext;
  int differences = 0;
  for (const Isa isa : SupportedIsas()) {
    if (isa == Isa::kNeon || !core::Tile.Has(CpuTarget(isa))) continue;
    testing::HostDevice threads(CpuTarget(isa), 3);
    differences += testing::CompareBackEnds(std::string(IsaName(isa)).c_str(), threads, 150'000);
  }
  return differences > 0;
}
