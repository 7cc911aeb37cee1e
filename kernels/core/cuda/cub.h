// All that the GPU back end asks of CUB, which is slow to compile and so has a file of its own.
// These run even after a failed check, so they must be safe on any data.
#ifndef KERNELS_CORE_CUDA_CUB_H_
#define KERNELS_CORE_CUDA_CUB_H_

#include <cstdint>

#include "kernels/core/context.h"

namespace ragged_ext::gpu {

void InclusiveSum(Context& context, int64_t* data, int64_t count);

// Unsigned keys, each with a value, and as much room again to sort them in.
template <class Bits>
struct Pairs {
  Pairs(Context& context, int64_t count)
      : count(count),
        keys(context.Scratch<Bits>(count)),
        spare_keys(context.Scratch<Bits>(count)),
        values(context.Scratch<int64_t>(count)),
        spare_values(context.Scratch<int64_t>(count)) {}

  int64_t count;
  Bits *keys, *spare_keys;
  int64_t *values, *spare_values;
};

// A stable sort of uint32_t or uint64_t keys. It may swap the arrays with their spares.
template <class Bits>
void SortByLowBits(Context& context, Pairs<Bits>& pairs, int bits);

}  // namespace ragged_ext::gpu

#endif  // KERNELS_CORE_CUDA_CUB_H_
