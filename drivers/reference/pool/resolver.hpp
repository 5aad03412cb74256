// Threads: any number of callers, and one for each lookup that has a deadline. getaddrinfo cannot be
// interrupted, so that thread is detached and shares ownership of all it touches. One mutex guards the cache
// and is never held during a lookup.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "drivers/reference/core/dns_cache.hpp"

namespace poolchaos::reference {

struct LookupResult {
  Addresses addresses;  // empty if the lookup failed
  std::string failure;
};

// Blocks for as long as it likes.
using Lookup = std::function<LookupResult()>;

// Plain getaddrinfo.
Lookup system_lookup(std::string host);

// Puts a cache and a deadline around a lookup. Failures are not cached.
class Resolver {
 public:
  Resolver(Lookup lookup, Timeout cache_lifetime);

  // Empty if the deadline came first.
  std::optional<LookupResult> resolve(Deadline deadline);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace poolchaos::reference
