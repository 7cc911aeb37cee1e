// The engine for CUDA: the algorithms of kernels/core/algorithms on the GPU's loops.
#define RX_TARGET gpu

#include "kernels/cuda/copy.h"
#include "kernels/cuda/loops.h"
#include "kernels/cuda/row_sort.h"
#include "kernels/cuda/scalars.h"

#include "kernels/core/algorithms/table.h"

namespace ragged_ext {

const Engine& CudaEngine() { return gpu::kEngine; }

}  // namespace ragged_ext
