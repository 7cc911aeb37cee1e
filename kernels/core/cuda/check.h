// The GPU's checks. They report into one error word, which the host reads when it next waits.
#ifndef KERNELS_CORE_CUDA_CHECK_H_
#define KERNELS_CORE_CUDA_CHECK_H_

#include <cstdint>
#include <stdexcept>
#include <utility>

#include "kernels/core/cuda/launch.h"

RX_BEGIN_TARGET

constexpr bool kChecksAreDeferred = true;

inline uint64_t* StatusWords(Context& context) {
  GpuStatus& status = context.gpu_status;
  if (status.device_words == nullptr) {
    status.device_words = static_cast<uint64_t*>(context.LastingBytes(sizeof(status.host_words)));
    FillBytes(context, status.device_words, 0xff, sizeof(status.host_words));
  }
  status.unread = true;
  return status.device_words;
}

// The only place where the host waits for the device.
inline void FinishChecks(Context& context) {
  GpuStatus& status = context.gpu_status;
  if (!std::exchange(status.unread, false)) return;
  CheckCuda(cudaMemcpyAsync(status.host_words, status.device_words, sizeof(status.host_words),
                            cudaMemcpyDeviceToHost, StreamOf(context)));
  CheckCuda(cudaStreamSynchronize(StreamOf(context)));
  const auto explanations = std::exchange(status.explanations, {});
  const uint64_t fault = status.host_words[0];
  if (fault == kNoFault) return;
  FillBytes(context, status.device_words, 0xff, sizeof(fault));
  explanations.at(fault >> kFaultIndexBits)(fault & ((uint64_t{1} << kFaultIndexBits) - 1));
  Fail<std::runtime_error>("a check failed on the GPU, and the input has changed since");
}

struct FaultLog {
  uint64_t* error_word;
  uint64_t check;

  RX_HD void Report(int64_t index) const { AtomicMin(error_word, check | index); }
};

inline FaultLog BeginCheck(Context& context) {
  return {StatusWords(context),
          uint64_t{context.gpu_status.explanations.size()} << kFaultIndexBits};
}

template <class Explain>
void EndCheck(Context& context, FaultLog, const Explain& explain) {
  context.gpu_status.explanations.push_back(explain);
}

template <class IsFault>
void ReportFaults(Context& context, int64_t count, IsFault is_fault, FaultLog log) {
  Launch(context, count, [=] __device__(int64_t i) {
    if (is_fault(i)) log.Report(i);
  });
}

template <class IsFault, class Explain>
void RefuseAny(Context& context, int64_t count, IsFault is_fault, const Explain& explain) {
  if (count <= 0) return;
  const FaultLog log = BeginCheck(context);
  ReportFaults(context, count, is_fault, log);
  EndCheck(context, log, explain);
}

template <class Size>
struct IsFaultySize {
  Size size;

  __device__ bool operator()(int64_t i) const { return size(i) == INT64_MAX; }
};

template <class Size, class Explain>
int64_t CheckedMax(Context& context, int64_t count, Size size, int64_t bound,
                   const Explain& explain) {
  RefuseAny(context, count, IsFaultySize<Size>{size}, explain);
  return bound;
}

struct LaterValue {
  int word;

  int64_t Get(Context& context) const {
    FinishChecks(context);
    return context.gpu_status.host_words[word];
  }
};

// The words after the error word are used in turn, so only the latest few values can be read.
inline LaterValue NextWord(Context& context) {
  return {1 + context.gpu_status.words_used++ % (GpuStatus::kWords - 1)};
}

template <class Value>
LaterValue FetchLater(Context& context, Value value) {
  const LaterValue later = NextWord(context);
  uint64_t* word = StatusWords(context) + later.word;
  Launch(context, 1, [=] __device__(int64_t) { *word = value(); });
  return later;
}

template <class Found>
int64_t FindFirst(Context& context, int64_t count, Found found) {
  const LaterValue first = NextWord(context);
  uint64_t* word = StatusWords(context) + first.word;
  FillBytes(context, word, 0xff, sizeof(*word));
  ReportFaults(context, count, found, FaultLog{word, 0});
  return first.Get(context);
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_CHECK_H_
