#include "harness/os/resources.hpp"

#include <algorithm>
#include <fstream>

namespace poolchaos {
std::vector<Path> own_cgroups(const std::string& controller) {
  std::vector<Path> folders;
  for (const std::string& line : split(read_file("/proc/self/cgroup"), '\n')) {
    const Names fields = split(line, ':');
    if (fields.size() < 3 || !contains({"", controller}, fields[1])) continue;
    for (Path group = fields[2];; group = group.parent_path()) {
      folders.push_back(Path("/sys/fs/cgroup") / fields[1] / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

std::optional<long long> number_in(const Path& file) {
  long long number = 0;
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

long long sum_after(const Names& keys, const Path& file) {
  std::ifstream words(file);
  long long total = 0;
  for (std::string word; words >> word;) {
    if (long long number = 0; contains(keys, word) && words >> number) total += number;
  }
  return total;
}

long long free_memory() {
  using namespace std::string_literals;
  long long least = sum_after({"MemAvailable:"}, "/proc/meminfo") << 10;
  for (const Path& group : own_cgroups("memory")) {
    // What is counted as used includes files that the kernel would drop first.
    for (const auto& [limit, used, stats] : {std::tuple("memory.max", "memory.current", ""),
                                             {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}}) {
      const auto most = number_in(group / limit);
      if (!most) continue;
      const long long taken =
          number_in(group / used).value_or(0) -
          sum_after({stats + "active_file"s, stats + "inactive_file"s}, group / "memory.stat");
      least = std::min(least, *most - std::max(taken, 0LL));
    }
  }
  return least;
}

}  // namespace poolchaos
