#include "harness/lab/memory_watch.hpp"

#include <unistd.h>

#include <filesystem>

#include "harness/os/resources.hpp"

namespace poolchaos {
namespace {

/// What the process has written to, whether in memory or in swap. Its program and libraries do not count.
long long anonymous_bytes(const std::filesystem::path& process) {
  return sum_after({"RssAnon:", "VmSwap:"}, process / "status") << 10;
}

}  // namespace

MemoryWatch::MemoryWatch(EventLoop& loop, Recorder& recorder, pid_t driver, Duration duration,
                         const std::vector<Duration>& also_at)
    : loop_(loop), recorder_(recorder), driver_(driver), due_(also_at.begin(), also_at.end()) {
  constexpr int kSteps = 100;
  for (int step = 1; step < kSteps; ++step) due_.insert(duration * step / kSteps);
  due_.erase(0s);
  sample();
  arm();
}

void MemoryWatch::sample() {
  long long bytes = 0;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(process.path().filename().c_str(), nullptr, 10));
    if (id > 0 && ::getsid(id) == driver_) bytes += anonymous_bytes(process);
  }
  if (bytes > 0) recorder_.record("memory", {{"bytes", bytes}});
}

void MemoryWatch::arm() {
  if (due_.empty()) return;
  timer_ = loop_.at(recorder_.zero() + due_.extract(due_.begin()).value(), [this] {
    sample();
    arm();
  });
}

}  // namespace poolchaos
