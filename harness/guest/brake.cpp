#include "harness/guest/brake.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "harness/guest/system.hpp"

namespace poolchaos::guest {
namespace {

constexpr long kSpinsBeforeDoubt = 200'000;
constexpr long kWorthReportingUs = 5000;

/// Counts a tracepoint's hits, in a way that can be read without a system call.
class Tracepoint {
 public:
  explicit Tracepoint(const std::string& name) {
    perf_event_attr attributes{.type = PERF_TYPE_TRACEPOINT, .size = sizeof(perf_event_attr)};
    attributes.sample_period = attributes.wakeup_events = 1;
    std::ifstream("/sys/kernel/tracing/events/9p/" + name + "/id") >> attributes.config;
    fd_ = static_cast<int>(must(::syscall(SYS_perf_event_open, &attributes, -1, 0, -1, PERF_FLAG_FD_CLOEXEC),
                                "watch the tracepoint " + name));
  }

  /// A fork does not inherit the mapping. Being read-only, it is overwritten and never fills up.
  void map() {
    void* address = ::mmap(nullptr, 2UL * ::getpagesize(), PROT_READ, MAP_SHARED, fd_, 0);
    must(address == MAP_FAILED ? -1 : 0, "map a tracepoint");
    page_ = static_cast<const volatile perf_event_mmap_page*>(address);
  }

  int fd() const { return fd_; }
  /// Grows by the same amount for each hit.
  uint64_t position() const { return page_->data_head; }

 private:
  int fd_;
  const volatile perf_event_mmap_page* page_ = nullptr;
};

/// Whether any other thread is running, or is blocked as one that awaits the host is.
bool anyone_may_be_waiting() {
  std::error_code gone;
  for (const auto& process : std::filesystem::directory_iterator("/proc", gone)) {
    for (std::filesystem::directory_iterator thread(process.path() / "task", gone); thread != end(thread);
         thread.increment(gone)) {
      std::string status;
      std::getline(std::ifstream(thread->path() / "stat"), status);
      const size_t name_end = status.rfind(") ");
      if (name_end == std::string::npos || std::stoi(status) == ::getpid()) continue;
      if (status[name_end + 2] == 'D' || status[name_end + 2] == 'R') return true;
    }
  }
  return false;
}

long own_time_us() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

[[noreturn]] void brake(const Tracepoint& requests, const Tracepoint& replies, int report) {
  uint64_t never_answered = 0;
  long reported_us = own_time_us();
  while (true) {
    long spins = 0;
    long doubt_at = kSpinsBeforeDoubt;
    for (uint64_t answered = replies.position();
         requests.position() - replies.position() != never_answered;) {
      pause_cpu();
      if (++spins < doubt_at) continue;
      // A request whose sender was killed gets no reply.
      const uint64_t sent = requests.position();
      if (answered == replies.position() && !anyone_may_be_waiting() && sent == requests.position() &&
          answered == replies.position()) {
        never_answered = sent - answered;
      }
      answered = replies.position();
      doubt_at *= 2;
    }
    if (const long spent = own_time_us() - reported_us; spent >= kWorthReportingUs) {
      const std::string line = std::to_string(spent) + "\n";
      if (::write(report, line.data(), line.size()) > 0) reported_us += spent;
    }
    pollfd next{requests.fd(), POLLIN, 0};
    ::poll(&next, 1, -1);
  }
}

}  // namespace

void start_brake(int report) {
  Tracepoint requests("9p_client_req");
  Tracepoint replies("9p_client_res");
  const pid_t child = must(::fork(), "start the brake");
  if (child == 0) {
    requests.map();
    replies.map();
    ::raise(SIGSTOP);
    brake(requests, replies, report);
  }
  ::waitpid(child, nullptr, WUNTRACED);
  const sched_param none{};
  must(::sched_setscheduler(child, SCHED_IDLE, &none), "lower the brake's priority");
  must(::kill(child, SIGCONT), "start the brake");
}

}  // namespace poolchaos::guest
