// What the caller lends the core for one call: memory, threads and, on a GPU, a stream.
#ifndef KERNELS_CORE_CONTEXT_H_
#define KERNELS_CORE_CONTEXT_H_

#include <cstdint>
#include <functional>

#include "kernels/core/error.h"

namespace ragged_ext {

class Context {
 public:
  virtual ~Context() = default;

  // Uninitialized device memory that lasts until the call ends. Not for use inside ParallelFor.
  virtual void* ScratchBytes(int64_t bytes) = 0;

  virtual int Threads() const = 0;

  // Runs task(0) to task(count - 1) in any order, and rethrows what one of them threw.
  virtual void ParallelFor(int64_t count, const std::function<void(int64_t)>& task) = 0;

  virtual void* Stream() const { return nullptr; }

  template <class T>
  T* Scratch(int64_t count) {
    return static_cast<T*>(ScratchBytes(MultiplySizes(count, sizeof(T))));
  }
};

}  // namespace ragged_ext

#endif  // KERNELS_CORE_CONTEXT_H_
