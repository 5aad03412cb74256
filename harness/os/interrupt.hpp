#pragma once

namespace poolchaos {

/// Thrown once out of every EventLoop, in every thread, after SIGINT, SIGTERM or SIGHUP. It is no
/// std::exception, so handlers for errors let it pass.
struct Interrupted {
  int signal;
};

/// Turns those signals into Interrupted from now on. A process that is blocked or busy elsewhere exits all
/// the same, a moment later, with 128 plus the signal's number.
void catch_interrupts();

/// Makes that moment a few seconds, for a process that has work to stop and results to store.
void allow_time_to_wind_up();

/// Readable when a signal waits; -1 before catch_interrupts().
int interrupt_fd();

void throw_if_interrupted();

}  // namespace poolchaos
