#include "kernels/core/memory.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>

namespace ragged_ext {
namespace {

// The names that one version of control groups gives to things.
struct CgroupFiles {
  const char *controller, *mount, *limit, *usage, *statistic_prefix;
};
constexpr CgroupFiles kCgroupVersions[] = {
    {"::", "/sys/fs/cgroup", "/memory.max", "/memory.current", ""},
    {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes",
     "total_"},
};

std::optional<int64_t> ReadNumber(const std::string& path) {
  int64_t number;
  return std::ifstream(path) >> number ? std::optional(number) : std::nullopt;
}

int64_t LeftInCgroup(const std::string& folder, const CgroupFiles& files) {
  const std::optional<int64_t> limit = ReadNumber(folder + files.limit);
  if (!limit) return INT64_MAX;
  int64_t used = ReadNumber(folder + files.usage).value_or(0), bytes;
  // Cached files count as used, but Linux drops them when memory runs short.
  std::ifstream statistics(folder + "/memory.stat");
  const std::string prefix = files.statistic_prefix;
  for (std::string name; statistics >> name >> bytes;) {
    if (name == prefix + "active_file" || name == prefix + "inactive_file") used -= bytes;
  }
  return *limit - std::max<int64_t>(used, 0);
}

// A group is bound by the limits of all the groups above it too.
int64_t LeftInCgroups(const std::string& root) {
  int64_t left = INT64_MAX;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const CgroupFiles& files : kCgroupVersions) {
      if (line.find(std::string(files.controller) + "/") == std::string::npos) continue;
      for (std::string path = line.substr(line.find('/'));; path.resize(path.rfind('/'))) {
        left = std::min(left, LeftInCgroup(root + files.mount + path, files));
        if (path.empty()) break;
      }
    }
  }
  return left;
}

int64_t LimitOf(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return std::min<rlim_t>(limit.rlim_cur, INT64_MAX);
}

}  // namespace

int64_t AvailableBytes(const std::string& root) {
  int64_t mapped = 0, resident = 0, files = 0, data = 0, ignored;
  std::ifstream(root + "/proc/self/statm") >> mapped >> resident >> files >> ignored >> ignored >>
      data;
  struct sysinfo machine{};
  sysinfo(&machine);
  const int64_t total = (machine.totalram + machine.totalswap) * machine.mem_unit;
  const int64_t page = sysconf(_SC_PAGE_SIZE);
  return std::min({total - (resident - files) * page, LimitOf(RLIMIT_AS) - mapped * page,
                   LimitOf(RLIMIT_DATA) - data * page, LeftInCgroups(root)});
}

}  // namespace ragged_ext
