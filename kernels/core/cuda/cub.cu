#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/core/cuda/cub.h"
#include "kernels/core/cuda/launch.h"

namespace ragged_ext::gpu {

void InclusiveSum(Context& context, int64_t* data, int64_t count) {
  // Unsigned, so that no sum overflows.
  auto* words = reinterpret_cast<uint64_t*>(data);
  RunCub(context, [&](void* memory, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(memory, bytes, words, words, count, StreamOf(context));
  });
}

template <class Bits>
void SortByLowBits(Context& context, Pairs<Bits>& pairs, int bits) {
  if (pairs.count == 0) return;
  cub::DoubleBuffer<Bits> keys(pairs.keys, pairs.spare_keys);
  cub::DoubleBuffer<int64_t> values(pairs.values, pairs.spare_values);
  RunCub(context, [&](void* memory, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, values, pairs.count, 0, bits,
                                           StreamOf(context));
  });
  pairs.keys = keys.Current(), pairs.spare_keys = keys.Alternate();
  pairs.values = values.Current(), pairs.spare_values = values.Alternate();
}

template void SortByLowBits(Context&, Pairs<uint32_t>&, int);
template void SortByLowBits(Context&, Pairs<uint64_t>&, int);

}  // namespace ragged_ext::gpu
