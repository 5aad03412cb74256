#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

// Numeric addresses, in the resolver's order.
using Addresses = std::vector<std::string>;

// Keeps the last answer for a fixed time, whatever its TTL, as a JVM does.
class DnsCache {
 public:
  explicit DnsCache(Timeout lifetime) : lifetime_(lifetime) {}

  std::optional<Addresses> find(TimePoint now) const {
    return has_passed(expiry_, now) ? std::nullopt : addresses_;
  }

  void store(Addresses addresses, TimePoint now) {
    addresses_ = std::move(addresses);
    expiry_ = deadline_after(now, lifetime_);
  }

 private:
  Timeout lifetime_;
  std::optional<Addresses> addresses_;
  Deadline expiry_;
};

}  // namespace poolchaos::reference
