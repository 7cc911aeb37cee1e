// How much more memory this process can take. Linux grants more than that, and then kills the
// process when it uses it.
#ifndef KERNELS_CORE_MEMORY_H_
#define KERNELS_CORE_MEMORY_H_

#include <cstdint>
#include <string>

namespace ragged_ext {

// The least that the machine, the process's control groups and its own limits leave. /proc and /sys
// are looked for under `root`.
int64_t AvailableBytes(const std::string& root = "");

}  // namespace ragged_ext

#endif  // KERNELS_CORE_MEMORY_H_
