// Linking //:ops into a program must register the ops and their kernels, with nothing loaded or
// called. That is all TensorFlow Serving does with a custom op.
#include <iostream>
#include <vector>

#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

int main() {
  std::vector<tensorflow::OpDef> ops;
  tensorflow::OpRegistry::Global()->GetRegisteredOps(&ops);
  int found = 0;
  for (const tensorflow::OpDef& op : ops) {
    // An op with no output only carries a constant to Python, and never runs.
    if (op.name().rfind("RaggedExt>", 0) != 0 || op.output_arg_size() == 0) continue;
    if (tensorflow::GetRegisteredKernelsForOp(op.name()).kernel_size() == 0) {
      std::cerr << op.name() << " has no kernel\n";
      return 1;
    }
    ++found;
  }
  std::cout << found << " ops are linked in\n";
  return found == 0;
}
