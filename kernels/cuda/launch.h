// All that the GPU back end asks of CUDA. Without nvcc, each "thread" runs in a loop on the host
// and Thrust uses its host system, so that the same source can be tested where there is no GPU.
#ifndef KERNELS_CUDA_LAUNCH_H_
#define KERNELS_CUDA_LAUNCH_H_

#include <thrust/execution_policy.h>
#ifdef __CUDACC__
#include <cuda_runtime.h>
#endif

#include "kernels/core/algorithms/window.h"

namespace ragged_ext::RX_TARGET {

#ifdef __CUDACC__

inline void CheckCuda(cudaError_t error) {
  if (error != cudaSuccess) Fail<std::runtime_error>("CUDA: ", cudaGetErrorString(error));
}

inline cudaStream_t StreamOf(Context& context) {
  return static_cast<cudaStream_t>(context.Stream());
}

constexpr int kBlockThreads = 256;

template <class Body>
__global__ void __launch_bounds__(kBlockThreads) RunThreads(int64_t count, const Body body) {
  const int64_t thread = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (thread < count) body(thread);
}

template <class Body>
void Launch(Context& context, int64_t count, const Body& body) {
  if (count <= 0) return;
  const int64_t blocks = DivideUp(count, kBlockThreads);
  if (blocks > INT32_MAX) Fail("the GPU cannot run ", count, " threads");
  RunThreads<<<static_cast<unsigned>(blocks), kBlockThreads, 0, StreamOf(context)>>>(count, body);
  CheckCuda(cudaGetLastError());
}

// The only place where the host waits for the device.
inline int64_t CopyToHost(Context& context, const int64_t* source) {
  int64_t value = 0;
  CheckCuda(
      cudaMemcpyAsync(&value, source, sizeof(value), cudaMemcpyDeviceToHost, StreamOf(context)));
  CheckCuda(cudaStreamSynchronize(StreamOf(context)));
  return value;
}

struct ScratchAllocator {
  using value_type = char;
  Context* context;

  char* allocate(std::ptrdiff_t bytes) { return context->Scratch<char>(bytes); }
  void deallocate(char*, size_t) {}
};

inline auto ThrustPolicy(Context& context) {
  return thrust::cuda::par_nosync(ScratchAllocator{&context}).on(StreamOf(context));
}

#else

// Backwards, so that code which relies on the order of threads fails here too.
template <class Body>
void Launch(Context&, int64_t count, const Body& body) {
  for (int64_t thread = count - 1; thread >= 0; --thread) body(thread);
}

inline int64_t CopyToHost(Context&, const int64_t* source) { return *source; }

inline auto ThrustPolicy(Context&) { return thrust::host; }

#endif

template <class T>
RX_HD void AddAtomically(T* total, T value) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, value);
#else
  *total += value;
#endif
}

RX_HD inline void RaiseAtomically(int64_t* largest, int64_t value) {
  // Most threads lose, and a plain read tells them so without queueing on the atomic.
  if (value <= *static_cast<volatile int64_t*>(largest)) return;
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<long long*>(largest), static_cast<long long>(value));
#else
  *largest = value;
#endif
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CUDA_LAUNCH_H_
