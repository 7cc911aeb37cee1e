// In place of kernels/core/cuda/cub.cu, on the standard library.
#include "kernels/core/cuda/cub.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace ragged_ext::gpu {

void InclusiveSum(Context&, int64_t* data, int64_t count) {
  emulator::CountLaunch();
  std::partial_sum(data, data + count, data, std::plus<uint64_t>());
}

template <class Bits>
void SortByLowBits(Context&, Pairs<Bits>& pairs, int bits) {
  emulator::CountLaunch();
  const auto digits = [&](int64_t i) { return uint64_t{pairs.keys[i]} << (64 - bits); };
  std::vector<int64_t> order(pairs.count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return digits(a) < digits(b); });
  for (int64_t i = 0; i < pairs.count; ++i) {
    pairs.spare_keys[i] = pairs.keys[order[i]];
    pairs.spare_values[i] = pairs.values[order[i]];
  }
  std::swap(pairs.keys, pairs.spare_keys);
  std::swap(pairs.values, pairs.spare_values);
}

template void SortByLowBits(Context&, Pairs<uint32_t>&, int);
template void SortByLowBits(Context&, Pairs<uint64_t>&, int);

}  // namespace ragged_ext::gpu
