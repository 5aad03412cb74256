#pragma once

namespace poolchaos {

/// Thrown once out of every EventLoop, in every thread, after SIGINT, SIGTERM or SIGHUP. It is no
/// std::exception, so handlers for errors let it pass.
struct Interrupted {
  int signal;
};

/// Turns those signals into Interrupted from now on.
void catch_interrupts();

/// Readable when a signal waits; -1 before catch_interrupts().
int interrupt_fd();

void throw_if_interrupted();

}  // namespace poolchaos
