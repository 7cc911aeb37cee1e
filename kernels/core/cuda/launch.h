// Starting kernels, and the atomics that they use.
#ifndef KERNELS_CORE_CUDA_LAUNCH_H_
#define KERNELS_CORE_CUDA_LAUNCH_H_

#include <cuda_runtime.h>

#include <cstdint>
#include <stdexcept>

#include "kernels/core/common/scalars.h"
#include "kernels/core/context.h"
#include "kernels/core/target.h"

// Code for the device alone, inside a function that nvcc also compiles for the host.
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
#define RX_ON_DEVICE(...) __VA_ARGS__
#else
#define RX_ON_DEVICE(...)
#endif

#ifdef __CUDA_ARCH__
#define RX_UNROLL _Pragma("unroll")
#else
#define RX_UNROLL
#endif

RX_BEGIN_TARGET

constexpr int kWarpLanes = 32;
constexpr int kBlockThreads = 256;
constexpr int kBlockWarps = kBlockThreads / kWarpLanes;

// The error word holds the number of the check that failed, and below it the index of the fault.
constexpr int kFaultIndexBits = 44;
constexpr uint64_t kNoFault = ~uint64_t{0};

// The type for which CUDA has its 64-bit atomics.
using Word = unsigned long long;

inline void CheckCuda(cudaError_t error) {
  if (error != cudaSuccess) Fail<std::runtime_error>("CUDA: ", cudaGetErrorString(error));
}

inline cudaStream_t StreamOf(Context& context) {
  return static_cast<cudaStream_t>(context.Stream());
}

// Enough blocks to fill the device, for a queue of at most `tasks` whose length only it knows.
inline int64_t BlocksForQueue(int64_t tasks) {
  constexpr int kBlocksPerMultiprocessor = 2048 / kBlockThreads;
  int device = 0, multiprocessors = 0;
  CheckCuda(cudaGetDevice(&device));
  CheckCuda(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  return Min<int64_t>(tasks, multiprocessors * kBlocksPerMultiprocessor);
}

inline void FillBytes(Context& context, void* data, int byte, int64_t bytes) {
  if (bytes > 0) CheckCuda(cudaMemsetAsync(data, byte, bytes, StreamOf(context)));
}

// Once an earlier kernel's check has failed, no thread runs. So `body` may trust what was checked.
template <class Body>
__global__ void __launch_bounds__(kBlockThreads, 2)
    RunBlocks(const uint64_t* error_word, uint64_t earlier_faults, const Body body) {
  if (earlier_faults > 0 && *error_word < earlier_faults) return;
  body();
}

// Runs body() on every thread of `blocks` blocks.
template <class Body>
void LaunchBlocks(Context& context, int64_t blocks, const Body& body) {
  if (blocks <= 0) return;
  if (blocks > INT32_MAX) Fail("the GPU cannot run ", blocks, " blocks of threads");
  const GpuStatus& status = context.gpu_status;
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(kBlockThreads);
  config.stream = StreamOf(context);
  const uint64_t earlier_faults = uint64_t{status.explanations.size()} << kFaultIndexBits;
  CheckCuda(
      cudaLaunchKernelEx(&config, RunBlocks<Body>, status.device_words, earlier_faults, body));
}

template <class Body>
struct EachThread {
  int64_t count;
  Body body;

  __device__ void operator()() const {
    const int64_t thread = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
    if (thread < count) body(thread);
  }
};

// Runs body(i) on `count` threads that do not work together.
template <class Body>
void Launch(Context& context, int64_t count, const Body& body) {
  LaunchBlocks(context, DivideUp(count, kBlockThreads), EachThread<Body>{count, body});
}

// Most threads lose, and a plain read tells them so without queueing for the atomic.
RX_HD inline void AtomicMax(int64_t* largest, int64_t value) {
  if (value <= *static_cast<volatile int64_t*>(largest)) return;
  RX_ON_DEVICE(atomicMax(reinterpret_cast<long long*>(largest), static_cast<long long>(value)));
}

RX_HD inline void AtomicMin(uint64_t* least, uint64_t value) {
  if (value >= *static_cast<volatile uint64_t*>(least)) return;
  RX_ON_DEVICE(atomicMin(reinterpret_cast<Word*>(least), Word{value}));
}

RX_HD inline void SetFlag(uint8_t* flag) { *flag = 1; }

// Returns what the total was before.
__device__ inline int64_t AtomicAdd(int64_t* total, int64_t value) {
  return atomicAdd(reinterpret_cast<Word*>(total), static_cast<Word>(value));
}

// Calls one of CUB's algorithms, call(memory, bytes), with the memory that it asks for.
template <class Call>
void RunCub(Context& context, const Call& call) {
  const ScratchScope scope(context);
  size_t bytes = 0;
  CheckCuda(call(nullptr, bytes));
  CheckCuda(call(context.ScratchBytes(Max<int64_t>(bytes, 1)), bytes));
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_LAUNCH_H_
