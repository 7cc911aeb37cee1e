// A Context on the heap and plain threads, for running the core without TensorFlow.
#ifndef TESTS_NATIVE_HOST_CONTEXT_H_
#define TESTS_NATIVE_HOST_CONTEXT_H_

#include <atomic>
#include <cstring>
#include <functional>

#include <thread>
#include <vector>

#include "kernels/core/context.h"

namespace ragged_ext::testing {

// A context that can also move data to and from its memory.
class Device : public Context {
 public:
  using Context::Context;

  virtual void Write(void* target, const void* source, size_t bytes) = 0;
  virtual void Read(void* target, const void* source, size_t bytes) = 0;
  bool Deterministic() const override { return deterministic; }

  void* ScratchBytes(int64_t bytes) override { return scratch_.emplace_back(Allocate(bytes)); }
  void* LastingBytes(int64_t bytes) override { return lasting_.emplace_back(Allocate(bytes)); }
  size_t ScratchBlocks() const override { return scratch_.size(); }
  void FreeScratch(size_t kept) override {
    for (; scratch_.size() > kept; scratch_.pop_back()) Free(scratch_.back());
  }

  // Frees all memory, as the end of an op does.
  void Release() {
    scratch_.insert(scratch_.end(), lasting_.begin(), lasting_.end());
    lasting_.clear();
    FreeScratch(0);
    gpu_status = {};
  }

  template <class T>
  T* Put(const std::vector<T>& host) {
    T* copy = Scratch<T>(host.size());
    if (!host.empty()) Write(copy, host.data(), host.size() * sizeof(T));
    return copy;
  }

  bool deterministic = false;

 private:
  virtual void* Allocate(int64_t bytes) = 0;
  virtual void Free(void* block) = 0;

  std::vector<void*> scratch_, lasting_;
};

class HostDevice : public Device {
 public:
  HostDevice(Target target, int threads) : Device(target), threads_(threads) {}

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

 private:
  // Exact sizes let a sanitizer see a stray access, and the filling shows unwritten output.
  void* Allocate(int64_t bytes) override { return std::memset(new char[bytes], 0xcd, bytes); }
  void Free(void* block) override { delete[] static_cast<char*>(block); }

  int threads_;
};

}  // namespace ragged_ext::testing

#endif  // TESTS_NATIVE_HOST_CONTEXT_H_
