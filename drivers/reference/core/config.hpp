#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

struct Database {
  std::string engine;
  std::string host;
  std::uint16_t port = 0;
  std::string name;
  std::string user;
  std::string password;
};

struct PoolConfig {
  std::size_t max_size = 10;
  std::size_t min_idle = 0;
  Timeouts timeouts;
  bool validate_on_borrow = false;
  Timeout dns_cache = Duration::zero();  // how long an answer is kept; empty means forever
};

}  // namespace poolchaos::reference
