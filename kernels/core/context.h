// What the caller lends the core for one call: memory, threads and, on a GPU, a stream.
#ifndef KERNELS_CORE_CONTEXT_H_
#define KERNELS_CORE_CONTEXT_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/core/isa.h"

namespace ragged_ext {

enum class Target { kBaseline, kAvx2, kAvx512, kGpu };

inline Target CpuTarget(Isa isa = ActiveIsa()) {
  return isa == Isa::kAvx512 ? Target::kAvx512
         : isa == Isa::kAvx2 ? Target::kAvx2
                             : Target::kBaseline;
}

// A GPU runs checks without the host waiting for them. kernels/core/cuda/check.h keeps their
// state here.
struct GpuStatus {
  // The error word, and after it the sizes that the host wants.
  static constexpr int kWords = 8;
  uint64_t* device_words = nullptr;
  uint64_t host_words[kWords] = {};
  int words_used = 0;
  // Whether the device may have written a word since the host read them.
  bool unread = false;
  // For each check so far, a function that throws its error, given the index of the fault.
  std::vector<std::function<void(int64_t)>> explanations;
};

class Context {
 public:
  explicit Context(Target target) : target_(target) {}
  virtual ~Context() = default;

  Target target() const { return target_; }

  // Uninitialized device memory. It lasts until the call ends, or the innermost ScratchScope does.
  // Not for use inside ParallelFor.
  virtual void* ScratchBytes(int64_t bytes) = 0;
  // As ScratchBytes, but outlasts every ScratchScope.
  virtual void* LastingBytes(int64_t bytes) = 0;
  virtual size_t ScratchBlocks() const = 0;
  // Frees all but the first `kept` blocks. Work already on the stream may still use them.
  virtual void FreeScratch(size_t kept) = 0;

  virtual int Threads() const = 0;

  // Runs task(0) to task(count - 1) in any order, and rethrows what one of them threw.
  virtual void ParallelFor(int64_t count, const std::function<void(int64_t)>& task) = 0;

  virtual void* Stream() const { return nullptr; }
  // Whether results must be the same from run to run, even at a cost.
  virtual bool Deterministic() const { return true; }

  template <class T>
  T* Scratch(int64_t count) {
    return static_cast<T*>(ScratchBytes(MultiplySizes(count, sizeof(T))));
  }

  GpuStatus gpu_status;

 private:
  Target target_;
};

// Frees the scratch memory that is taken while it lives.
class ScratchScope {
 public:
  explicit ScratchScope(Context& context) : context_(context), kept_(context.ScratchBlocks()) {}
  ScratchScope(const ScratchScope&) = delete;
  ~ScratchScope() { context_.FreeScratch(kept_); }

 private:
  Context& context_;
  size_t kept_;
};

}  // namespace ragged_ext

#endif  // KERNELS_CORE_CONTEXT_H_
