// The memory that is left follows the tightest of the control groups, in both of their versions.
#include "kernels/core/memory.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

namespace {

bool Leaves(int64_t expected, const std::vector<std::pair<std::string, std::string>>& files) {
  std::string root = std::filesystem::temp_directory_path() / "memory_test_XXXXXX";
  if (mkdtemp(root.data()) == nullptr) return false;
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text << "\n";
  }
  const int64_t actual = ragged_ext::AvailableBytes(root);
  std::filesystem::remove_all(root);
  if (actual != expected) std::printf("%ld bytes are left, not %ld\n", actual, expected);
  return actual == expected;
}

}  // namespace

int main() {
  const bool nested = Leaves(
      700, {{"/proc/self/cgroup", "0::/pod/job"},
            {"/sys/fs/cgroup/pod/job/memory.max", "max"},
            {"/sys/fs/cgroup/pod/memory.max", "1000"},
            {"/sys/fs/cgroup/pod/memory.current", "600"},
            {"/sys/fs/cgroup/pod/memory.stat", "anon 300\nactive_file 100\ninactive_file 200"}});
  // A container sees its own group at the top of the mount, under the host's name for it.
  const bool version_1 =
      Leaves(450, {{"/proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a"},
                   {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "1000"},
                   {"/sys/fs/cgroup/memory/memory.usage_in_bytes", "600"},
                   {"/sys/fs/cgroup/memory/memory.stat", "active_file 9\ntotal_active_file 50"}});
  return !(nested && version_1);
}
