#include "harness/os/interrupt.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

int pending_signals = -1;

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
}

int interrupt_fd() {
  return pending_signals;
}

void throw_if_interrupted() {
  // The signal is never taken, so that all can see it.
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (sigismember(&pending, signal) == 1) throw Interrupted{signal};
  }
}

}  // namespace poolchaos
