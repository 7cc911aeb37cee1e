// A Context on the heap and plain threads, for running the core without TensorFlow.
#ifndef TESTS_NATIVE_HOST_CONTEXT_H_
#define TESTS_NATIVE_HOST_CONTEXT_H_

#include <atomic>
#include <cstring>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "kernels/core/context.h"

namespace ragged_ext::testing {

// A context that can also move data to and from its memory.
class Device : public Context {
 public:
  virtual void Write(void* target, const void* source, size_t bytes) = 0;
  virtual void Read(void* target, const void* source, size_t bytes) = 0;
  // Frees all scratch memory.
  virtual void Release() = 0;

  template <class T>
  T* Put(const std::vector<T>& host) {
    T* copy = Scratch<T>(host.size());
    if (!host.empty()) Write(copy, host.data(), host.size() * sizeof(T));
    return copy;
  }
};

class HostDevice : public Device {
 public:
  explicit HostDevice(int threads) : threads_(threads) {}

  // Exact sizes let a sanitizer see a stray access, and the filling shows unwritten output.
  void* ScratchBytes(int64_t bytes) override {
    return std::memset(blocks_.emplace_back(new char[bytes]).get(), 0xcd, bytes);
  }

  int Threads() const override { return threads_; }

  void ParallelFor(int64_t count, const std::function<void(int64_t)>& task) override {
    std::atomic<int64_t> next = 0;
    const auto work = [&] {
      for (int64_t i; (i = next++) < count;) task(i);
    };
    std::vector<std::thread> helpers;
    for (int i = 1; i < threads_; ++i) helpers.emplace_back(work);
    work();
    for (std::thread& helper : helpers) helper.join();
  }

  void Write(void* target, const void* source, size_t bytes) override {
    std::memcpy(target, source, bytes);
  }
  void Read(void* target, const void* source, size_t bytes) override {
    Write(target, source, bytes);
  }
  void Release() override { blocks_.clear(); }

 private:
  int threads_;
  std::vector<std::unique_ptr<char[]>> blocks_;
};

}  // namespace ragged_ext::testing

#endif  // TESTS_NATIVE_HOST_CONTEXT_H_
