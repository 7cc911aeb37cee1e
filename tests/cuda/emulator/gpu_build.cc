// In place of kernels/support/gpu_build.cc: sends TensorFlow's CPU ops to the emulated GPU.
#include "kernels/support/gpu_build.h"

#include <algorithm>

namespace ragged_ext {

bool HasGpuKernels() { return false; }

bool RunsOnGpu(tensorflow::OpKernelConstruction* construction) {
  if (construction->def().op() == "RaggedExt>PlanExamples") return false;
  const auto inputs = construction->input_types();
  return std::count(inputs.begin(), inputs.end(), tensorflow::DT_STRING) +
             std::count(inputs.begin(), inputs.end(), tensorflow::DT_VARIANT) ==
         0;
}

void* GpuStream(tensorflow::OpKernelContext*) { return nullptr; }

}  // namespace ragged_ext
