// Runs the GPU kernels in the emulator, against the CPU's, and then shows that the comparison fails
// without any one of their barriers.
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/native/compare_back_ends.h"

namespace ragged_ext::testing {
namespace {

bool FailsWithout(int barrier, Device& device) {
  const char* place = emulator::RemoveBarrier(barrier);
  std::fflush(stdout);
  // A race may crash, so it gets a process of its own.
  if (fork() == 0) {
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    _exit(CompareShape("", device, {"", {300, 7, 2100, 8200}, 1}, 1) > 0);
  }
  int status = 0;
  wait(&status);
  std::printf("without the barrier at %s, the check %s\n", place, status != 0 ? "fails" : "PASSES");
  return status != 0;
}

}  // namespace
}  // namespace ragged_ext::testing

int main() {
  using namespace ragged_ext;
  testing::HostDevice device(Target::kGpu, 1);
  if (!core::Tile.Has(Target::kGpu) || testing::CompareBackEnds("emulated GPU", device, 50'000) > 0)
    return 1;
  bool all_needed = emulator::CountBarriers() > 0;
  for (int i = 0; i < emulator::CountBarriers(); ++i)
    all_needed &= testing::FailsWithout(i, device);
  return !all_needed;
}
