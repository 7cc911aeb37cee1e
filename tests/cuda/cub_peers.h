// CUB's segmented algorithms, as peers to time. Each takes its memory from the context.
#ifndef TESTS_CUDA_CUB_PEERS_H_
#define TESTS_CUDA_CUB_PEERS_H_

#include "kernels/core/context.h"
#include "kernels/core/splits.h"

namespace ragged_ext::testing {

void CubSum(Context& context, const float* values, const Splits& rows, float* out);
void CubArgsort(Context& context, const float* values, const int* positions, const Splits& rows,
                int* out);

}  // namespace ragged_ext::testing

#endif  // TESTS_CUDA_CUB_PEERS_H_
