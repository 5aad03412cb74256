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

}  // namespace

int main() {
  std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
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
