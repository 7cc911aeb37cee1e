// CUB's scan, on the standard library's.
#ifndef TESTS_CUDA_EMULATOR_CUB_DEVICE_DEVICE_SCAN_CUH_
#define TESTS_CUDA_EMULATOR_CUB_DEVICE_DEVICE_SCAN_CUH_

#include <cuda_runtime.h>

#include <numeric>

namespace cub::DeviceScan {

template <class T>
cudaError_t InclusiveSum(void* memory, size_t& bytes, T* in, T* out, int64_t count, cudaStream_t) {
  bytes = 1;
  if (memory == nullptr) return cudaSuccess;
  emulator::CountLaunch();
  std::partial_sum(in, in + count, out);
  return cudaSuccess;
}

}  // namespace cub::DeviceScan

#endif  // TESTS_CUDA_EMULATOR_CUB_DEVICE_DEVICE_SCAN_CUH_
