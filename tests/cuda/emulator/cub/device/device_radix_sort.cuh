// CUB's radix sort, on the standard library's stable one.
#ifndef TESTS_CUDA_EMULATOR_CUB_DEVICE_DEVICE_RADIX_SORT_CUH_
#define TESTS_CUDA_EMULATOR_CUB_DEVICE_DEVICE_RADIX_SORT_CUH_

#include <cuda_runtime.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace cub {

template <class T>
struct DoubleBuffer {
  DoubleBuffer(T* current, T* alternate) : current(current), alternate(alternate) {}
  T* Current() { return current; }

  void Permute(const std::vector<int64_t>& order) {
    std::transform(order.begin(), order.end(), alternate, [&](int64_t i) { return current[i]; });
    std::swap(current, alternate);
  }

  T *current, *alternate;
};

namespace DeviceRadixSort {

template <class Key, class Value>
cudaError_t SortPairs(void* memory, size_t& bytes, DoubleBuffer<Key>& keys,
                      DoubleBuffer<Value>& values, int64_t count, int begin_bit, int end_bit,
                      cudaStream_t) {
  bytes = 1;
  if (memory == nullptr) return cudaSuccess;
  emulator::CountLaunch();
  const auto digits = [&](int64_t i) {
    return uint64_t{keys.current[i]} >> begin_bit << (64 - end_bit + begin_bit);
  };
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return digits(a) < digits(b); });
  keys.Permute(order);
  values.Permute(order);
  return cudaSuccess;
}

}  // namespace DeviceRadixSort
}  // namespace cub

#endif  // TESTS_CUDA_EMULATOR_CUB_DEVICE_DEVICE_RADIX_SORT_CUH_
