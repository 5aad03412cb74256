#include "harness/lab/play/headroom.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "harness/lab/play/subject.hpp"
#include "harness/os/resources.hpp"

namespace poolchaos {
namespace {

constexpr long long kLeastGrowth = 32;

/// 0 for one that is gone, or is another user's.
long long threads_of(const Path& process) {
  struct stat tasks{};
  const bool is_ours = ::stat((process / "task").c_str(), &tasks) == 0 && tasks.st_uid == ::getuid();
  return is_ours ? static_cast<long long>(tasks.st_nlink) - 2 : 0;
}

}  // namespace

Headroom::Headroom(long long process_ids)
    : processes_(open_file("/proc", O_RDONLY | O_DIRECTORY)),
      process_ids_(process_ids),
      next_look_(kLeastGrowth) {}

void Headroom::look(size_t calls_under_way, size_t connections, pid_t caller) {
  if (calls_under_way > kMostCallsUnderWay) {
    throw EarlyEnd{
        "limit",
        fmt::format("over {} calls were under way at once, which is the limit; make calls less often, "
                    "or give the pool an acquire timeout",
                    kMostCallsUnderWay)};
  }
  if (calls_under_way + connections < next_look_) return;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  long long least_room =
      static_cast<long long>(files.rlim_cur) - static_cast<long long>(connections) - 2 * kLeastGrowth;
  if (least_room < 0) {
    throw EarlyEnd{"limit", fmt::format("{} were about to use up the limit of {} open files (ulimit -n)",
                                        counted(connections, "connection"), files.rlim_cur)};
  }
  // The driver may not have got round to its latest calls.
  const long long still_to_start =
      std::max(static_cast<long long>(calls_under_way) - threads_of(fmt::format("/proc/{}", caller)), 0LL);
  for (const Limit& limit : limits()) {
    const long long reserve = 2 * kLeastGrowth + limit.most / 20;
    const long long room = limit.most - limit.used - still_to_start - reserve;
    if (room < 0) {
      throw EarlyEnd{
          "limit",
          fmt::format("{} under way and {} were about to use up the limit of {} processes and threads ({}); "
                      "make calls less often, or raise that limit",
                      counted(calls_under_way, "call"), counted(connections, "connection"), limit.most,
                      limit.name)};
    }
    least_room = std::min(least_room, room);
  }
  next_look_ = calls_under_way + connections + std::max(kLeastGrowth, least_room / 4);
}

std::vector<Headroom::Limit> Headroom::limits() const {
  struct sysinfo machine{};
  ::sysinfo(&machine);
  std::vector<Limit> found{{"kernel.pid_max", process_ids_, machine.procs}};
  if (const auto most = number_in("/proc/sys/kernel/threads-max"))
    found.push_back({"kernel.threads-max", *most, machine.procs});
  if (rlimit user{}; ::getrlimit(RLIMIT_NPROC, &user) == 0 && user.rlim_cur != RLIM_INFINITY)
    found.push_back({"ulimit -u", static_cast<long long>(user.rlim_cur), users_threads()});
  for (const Path& folder : own_cgroups("pids")) {
    if (const auto most = number_in(folder / "pids.max"))
      found.push_back({"the cgroup's pids.max", *most, number_in(folder / "pids.current").value_or(0)});
  }
  return found;
}

long long Headroom::users_threads() const {
  long long threads = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(fmt::format("/proc/self/fd/{}", processes_.get()))) {
    if (std::isdigit(entry.path().filename().c_str()[0]) != 0) threads += threads_of(entry.path());
  }
  return threads;
}

}  // namespace poolchaos
