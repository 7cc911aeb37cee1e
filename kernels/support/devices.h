// Registers one kernel class for the CPU and, in a CUDA build, for the GPU.
#ifndef KERNELS_SUPPORT_DEVICES_H_
#define KERNELS_SUPPORT_DEVICES_H_

#include <initializer_list>

#include "kernels/core/target.h"
#include "kernels/support/call.h"

namespace ragged_ext {

using KernelFactory = tf::OpKernel* (*)(Construction*);

// The GPU kernel takes every dtype `T` but strings, and keeps the named arguments on the host.
bool RegisterKernel(const char* op, KernelFactory factory,
                    std::initializer_list<const char*> on_host);

bool RegisterCpuKernel(const char* op, KernelFactory factory);

template <class KernelClass>
tf::OpKernel* NewKernel(Construction* construction) {
  return new KernelClass(construction);
}

}  // namespace ragged_ext

// The arguments after the op's name are those that a GPU kernel keeps on the host.
#define RX_KERNEL(KernelClass, op, ...)           \
  const bool RX_PASTE(kRegistered, __COUNTER__) = \
      RegisterKernel("RaggedExt>" op, NewKernel<KernelClass>, {__VA_ARGS__})

#endif  // KERNELS_SUPPORT_DEVICES_H_
