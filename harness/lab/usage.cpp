#include "harness/lab/usage.hpp"

#include <ctime>

#include "harness/lab/network/mounts.hpp"
#include "harness/os/resources.hpp"

namespace poolchaos {

Json usage_of_lab() {
  const std::filesystem::space_info scratch = space(kScratch);
  auto bytes = static_cast<long long>(scratch.capacity - scratch.free);
  long long switches = 0;
  double cpu = 0;
  std::error_code gone;
  for (const Path& process : std::filesystem::directory_iterator("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(process.filename().c_str(), nullptr, 10));
    if (id > 0) bytes += sum_after({"Pss_Anon:", "Pss_Shmem:", "SwapPss:"}, process / "smaps_rollup") << 10;
    clockid_t clock = 0;
    timespec used{};
    if (id <= 1 || ::clock_getcpuclockid(id, &clock) != 0 || ::clock_gettime(clock, &used) != 0) continue;
    cpu += static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
    for (std::filesystem::directory_iterator thread(process / "task", gone); thread != end(thread);
         thread.increment(gone))
      switches += sum_after({"voluntary_ctxt_switches:"}, thread->path() / "status");
  }
  return {{"cpu_s", cpu}, {"switches", switches}, {"bytes", bytes}};
}

}  // namespace poolchaos
