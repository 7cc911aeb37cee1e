// All of the glue that differs between a build with GPU kernels and one without.
#ifndef KERNELS_SUPPORT_GPU_BUILD_H_
#define KERNELS_SUPPORT_GPU_BUILD_H_

#include "tensorflow/core/framework/op_kernel.h"

namespace ragged_ext {

bool HasGpuKernels();

bool RunsOnGpu(tensorflow::OpKernelConstruction* construction);

// The CUDA stream of a kernel that runs on a GPU.
void* GpuStream(tensorflow::OpKernelContext* op);

}  // namespace ragged_ext

#endif  // KERNELS_SUPPORT_GPU_BUILD_H_
