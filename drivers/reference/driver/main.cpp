#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "drivers/reference/driver/driver.hpp"

namespace {

constexpr int request_descriptor = 3;
constexpr int reply_descriptor = 4;

// The usual soft limit of 1,024 is too low for a large pool and its cancels.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// From Linux 6.16 a process hashes its futexes into four slots for each CPU, so with thousands of waiting
// workers each wake-up would walk through hundreds. Older kernels refuse this, and have no such table.
void enlarge_futex_table() {
  constexpr int futex_hash = 78;
  constexpr unsigned long set_slots = 1;
  prctl(futex_hash, set_slots, 8192UL, 0UL, 0UL);
}

}  // namespace

int main() {
  std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  enlarge_futex_table();
  // Workers may still be using the driver, so the process leaves without running any destructor.
  poolchaos::reference::Driver driver(request_descriptor, reply_descriptor);
  try {
    driver.serve();
    std::_Exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "poolchaos-reference: %s\n", error.what());
    std::_Exit(EXIT_FAILURE);
  }
}
