#include "kernels/support/gpu_build.h"

#ifdef RAGGED_EXT_CUDA
#include "xla/stream_executor/stream.h"
#endif

namespace ragged_ext {

bool RunsOnGpu(tensorflow::OpKernelConstruction* construction) {
  return construction->device_type() == tensorflow::DeviceType(tensorflow::DEVICE_GPU);
}

#ifdef RAGGED_EXT_CUDA

bool HasGpuKernels() { return true; }

void* GpuStream(tensorflow::OpKernelContext* op) {
  return op->op_device_context()->stream()->platform_specific_handle().stream;
}

#else

bool HasGpuKernels() { return false; }

void* GpuStream(tensorflow::OpKernelContext*) { return nullptr; }

#endif

}  // namespace ragged_ext
