#include "harness/os/interrupt.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "harness/base/error.hpp"
#include "harness/base/time.hpp"

namespace poolchaos {
namespace {

constexpr Duration kTimeToNotice = 250ms;
constexpr Duration kTimeToWindUp = 5s;

int pending_signals = -1;
std::atomic<bool> needs_winding_up = false;

/// 0 if there is none. The signal is never taken, so that all can see it.
int pending_interrupt() {
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (sigismember(&pending, signal) == 1) return signal;
  }
  return 0;
}

/// Exiting is safe at any point, as a kill is: the kernel takes labs and injected faults away.
void exit_after_interrupt() {
  pollfd waiting{pending_signals, POLLIN, 0};
  while (pending_interrupt() == 0) ::poll(&waiting, 1, -1);
  std::this_thread::sleep_for(kTimeToNotice);
  if (needs_winding_up) std::this_thread::sleep_for(kTimeToWindUp);
  ::_exit(128 + pending_interrupt());
}

}  // namespace

void catch_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hang_up{};
  sigaction(SIGHUP, nullptr, &hang_up);
  // A blocked signal is queued even when it is ignored, which would defeat nohup.
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  pending_signals = checked(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals");
  std::thread(exit_after_interrupt).detach();
}

void allow_time_to_wind_up() {
  needs_winding_up = true;
}

int interrupt_fd() {
  return pending_signals;
}

void throw_if_interrupted() {
  if (const int signal = pending_interrupt()) throw Interrupted{signal};
}

}  // namespace poolchaos
