#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>

#define RX_TARGET gpu
#include "kernels/core/cuda/launch.h"
#include "tests/cuda/cub_peers.h"

namespace ragged_ext::testing {

void CubSum(Context& context, const float* values, const Splits& rows, float* out) {
  gpu::RunCub(context, [&](void* memory, size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(memory, bytes, values, out, rows.rows, rows.data,
                                           rows.data + 1, gpu::StreamOf(context));
  });
}

void CubArgsort(Context& context, const float* values, const int* positions, const Splits& rows,
                int* out) {
  float* sorted = context.Scratch<float>(rows.items);
  gpu::RunCub(context, [&](void* memory, size_t& bytes) {
    return cub::DeviceSegmentedSort::StableSortPairs(memory, bytes, values, sorted, positions, out,
                                                     rows.items, rows.rows, rows.data,
                                                     rows.data + 1, gpu::StreamOf(context));
  });
}

}  // namespace ragged_ext::testing
