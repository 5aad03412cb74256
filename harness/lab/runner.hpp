#pragma once

#include "harness/os/fd.hpp"

namespace poolchaos {

/// The main program of a lab: the first process of fresh user, PID, mount and network namespaces, whose exit
/// takes everything else with it.
///
/// It reads a Job from `channel`, runs it, and sends back every file through an Outbox. The history always
/// ends with an `end` event that says why. Any further line, or the channel's end, interrupts the run.
[[noreturn]] void run_lab(Fd channel);

}  // namespace poolchaos
