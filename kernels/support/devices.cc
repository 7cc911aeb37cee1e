#include "kernels/support/devices.h"

#include "kernels/support/gpu_build.h"
#include "tensorflow/core/framework/kernel_def_builder.h"

namespace ragged_ext {

using tf::kernel_factory::OpKernelRegistrar;

bool RegisterCpuKernel(const char* op, KernelFactory factory) {
  OpKernelRegistrar(tf::KernelDefBuilder(op).Device(tf::DEVICE_CPU).Build(), op, factory);
  return true;
}

bool RegisterKernel(const char* op, KernelFactory factory,
                    std::initializer_list<const char*> on_host) {
  RegisterCpuKernel(op, factory);
  if (!HasGpuKernels()) return true;
  const tf::DataType numeric[] = {tf::DT_BOOL,   tf::DT_INT8,      tf::DT_INT16,     tf::DT_INT32,
                                  tf::DT_INT64,  tf::DT_UINT8,     tf::DT_UINT16,    tf::DT_UINT32,
                                  tf::DT_UINT64, tf::DT_HALF,      tf::DT_BFLOAT16,  tf::DT_FLOAT,
                                  tf::DT_DOUBLE, tf::DT_COMPLEX64, tf::DT_COMPLEX128};
  tf::KernelDefBuilder gpu(op);
  gpu.Device(tf::DEVICE_GPU).TypeConstraint("T", numeric);
  for (const char* argument : on_host) gpu.HostMemory(argument);
  OpKernelRegistrar(gpu.Build(), op, factory);
  return true;
}

}  // namespace ragged_ext
