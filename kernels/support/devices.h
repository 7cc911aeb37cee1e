// Registers one kernel class for the CPU and, in a CUDA build, for the GPU.
#ifndef KERNELS_SUPPORT_DEVICES_H_
#define KERNELS_SUPPORT_DEVICES_H_

#include <initializer_list>

#include "kernels/support/call.h"
#include "kernels/core/engine.h"

namespace ragged_ext {

const Engine& EngineFor(const Call& call);

using KernelFactory = tf::OpKernel* (*)(tf::OpKernelConstruction*);

// The GPU kernel takes every dtype `T` but strings, and keeps the named arguments on the host.
bool RegisterKernel(const char* op, KernelFactory factory,
                    std::initializer_list<const char*> on_host);

template <class KernelClass>
bool Register(const char* op, std::initializer_list<const char*> on_host = {}) {
  const KernelFactory factory = [](tf::OpKernelConstruction* construction) -> tf::OpKernel* {
    return new KernelClass(construction);
  };
  return RegisterKernel(op, factory, on_host);
}

}  // namespace ragged_ext

#endif  // KERNELS_SUPPORT_DEVICES_H_
