// The part of CUDA that the GPU back end uses, for a host compiler. See emulator.cc.
#ifndef TESTS_CUDA_EMULATOR_CUDA_RUNTIME_H_
#define TESTS_CUDA_EMULATOR_CUDA_RUNTIME_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#define __global__
#define __device__
#define __launch_bounds__(...)
#define __shared__ static
#define __syncthreads() emulator::SyncBlock(__FILE__, __LINE__)

struct dim3 {
  explicit dim3(unsigned x = 1) : x(x) {}
  unsigned x;
};
extern dim3 threadIdx, blockIdx, gridDim;

namespace emulator {

void Launch(unsigned blocks, unsigned threads, const std::function<void()>& kernel);
void CountLaunch();
void CountWait();
void SyncBlock(const char* file, int line);
// Waits for the lanes of `mask`, and gives the word that lane `source` brought.
uint64_t Exchange(unsigned mask, uint64_t word, int source);
// As Exchange, but gives a bit for each lane whose word is not zero.
constexpr int kBallot = -1;

// The barriers that have been reached so far, and the one, if any, that does nothing.
int CountBarriers();
const char* RemoveBarrier(int number);

}  // namespace emulator

template <class T>
T __shfl_sync(unsigned mask, T value, int source) {
  uint64_t word = 0;
  std::memcpy(&word, &value, sizeof(T));
  word = emulator::Exchange(mask, word, source);
  std::memcpy(&value, &word, sizeof(T));
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lanes) {
  return __shfl_sync(mask, value, threadIdx.x % 32 ^ lanes);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  return emulator::Exchange(mask, vote, emulator::kBallot);
}
inline void __syncwarp(unsigned mask) { __ballot_sync(mask, true); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }

// Only one thread runs at a time, so these need no lock. They copy bytes, since the back end casts
// its pointers to CUDA's own integer types.
template <class T, class Change>
T Atomically(T* address, const Change& change) {
  T old;
  std::memcpy(&old, address, sizeof(T));
  const T changed = change(old);
  std::memcpy(address, &changed, sizeof(T));
  return old;
}

template <class T>
T atomicAdd(T* address, T value) {
  return Atomically(address, [&](T old) { return old + value; });
}

template <class T>
T atomicMin(T* address, T value) {
  return Atomically(address, [&](T old) { return value < old ? value : old; });
}

template <class T>
T atomicMax(T* address, T value) {
  return Atomically(address, [&](T old) { return value > old ? value : old; });
}

template <class T>
T atomicCAS(T* address, T expected, T value) {
  return Atomically(address, [&](T old) { return old == expected ? value : old; });
}

enum cudaError_t { cudaSuccess };
enum cudaMemcpyKind { cudaMemcpyDeviceToHost };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };
using cudaStream_t = void*;

struct cudaLaunchConfig_t {
  dim3 gridDim{1}, blockDim{1};
  cudaStream_t stream;
};

inline const char* cudaGetErrorString(cudaError_t) { return "no error"; }

inline cudaError_t cudaGetDevice(int*) { return cudaSuccess; }

// A single multiprocessor, so that a block takes several tasks of even a short queue.
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  *value = 1;
  return cudaSuccess;
}

inline cudaError_t cudaMemsetAsync(void* data, int byte, size_t bytes, cudaStream_t) {
  std::memset(data, byte, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                                   cudaStream_t) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t) {
  emulator::CountWait();
  return cudaSuccess;
}

template <class Kernel, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, Kernel kernel,
                               const Arguments&... arguments) {
  emulator::Launch(config->gridDim.x, config->blockDim.x, [&] { kernel(arguments...); });
  return cudaSuccess;
}

#endif  // TESTS_CUDA_EMULATOR_CUDA_RUNTIME_H_
