// Every instruction set gives the baseline's results, and threads change no bit of them.
#include <string>

#include "tests/native/compare_engines.h"

int main() {
  using namespace ragged_ext;
  const Engine& baseline = CpuEngine(Isa::kScalar);
  testing::HostDevice threads(3);
  int differences = 0;
  for (const Isa isa : SupportedIsas()) {
    if (isa != Isa::kScalar && &CpuEngine(isa) == &baseline) continue;
    differences += testing::CompareEngines(std::string(IsaName(isa)).c_str(), CpuEngine(isa),
                                           threads, baseline, 150'000);
  }
  return differences > 0;
}
