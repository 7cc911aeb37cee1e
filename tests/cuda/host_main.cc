// Runs the GPU engine's own source on the host, against the CPU engine.
#include "kernels/cuda/engine.cu"

#include "tests/native/compare_engines.h"

int main() {
  using namespace ragged_ext;
  testing::HostDevice host(1);
  return testing::CompareEngines("GPU source on the host", CudaEngine(), host, CpuEngine(),
                                 1'100'000) > 0;
}
