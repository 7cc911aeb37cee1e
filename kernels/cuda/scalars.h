// The interface of kernels/core/cpu/vectors.h for a GPU, where a thread is one lane.
#ifndef KERNELS_CUDA_SCALARS_H_
#define KERNELS_CUDA_SCALARS_H_

#include "kernels/core/algorithms/prelude.h"

namespace ragged_ext::RX_TARGET {

template <class T, int N>
using Vec = T;

template <class T>
constexpr int kLanes = 1;

template <class T, int N>
RX_HD T Iota() {
  return 0;
}

template <class To, int N, class From>
RX_HD To Convert(From value) {
  return static_cast<To>(value);
}

template <int N, class T>
RX_HD T LoadFirst(const T* source, int64_t) {
  return *source;
}

template <int N, class T>
RX_HD void StoreFirst(T* out, T value, int64_t) {
  *out = value;
}

template <class T>
RX_HD T Rounded(T value) {
  return value;
}

template <class T, int N, class Combine>
RX_HD T FoldLanes(T value, Combine) {
  return value;
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CUDA_SCALARS_H_
