#include "drivers/reference/pool/resolver.hpp"

#include <netdb.h>

#include <future>
#include <mutex>
#include <system_error>
#include <thread>

namespace poolchaos::reference {

Lookup system_lookup(std::string host) {
  return [host = std::move(host)]() -> LookupResult {
    const addrinfo hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (const int status = getaddrinfo(host.c_str(), nullptr, &hints, &first); status != 0) {
      return {.failure = "Unknown server host '" + host + "' (" + gai_strerror(status) + ")"};
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
    LookupResult result;
    for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
      char text[NI_MAXHOST];
      if (getnameinfo(entry->ai_addr, entry->ai_addrlen, text, sizeof text, nullptr, 0, NI_NUMERICHOST) ==
          0) {
        result.addresses.emplace_back(text);
      }
    }
    return result;
  };
}

struct Resolver::Shared {
  Shared(Lookup lookup, Timeout cache_lifetime) : lookup(std::move(lookup)), cache(cache_lifetime) {}

  std::optional<Addresses> cached() {
    const std::lock_guard lock(mutex);
    return cache.find(Clock::now());
  }

  LookupResult look_up() {
    LookupResult result = lookup();
    const std::lock_guard lock(mutex);
    if (!result.addresses.empty()) cache.store(result.addresses, Clock::now());
    return result;
  }

  const Lookup lookup;
  std::mutex mutex;
  DnsCache cache;
};

Resolver::Resolver(Lookup lookup, Timeout cache_lifetime)
    : shared_(std::make_shared<Shared>(std::move(lookup), cache_lifetime)) {}

std::optional<LookupResult> Resolver::resolve(Deadline deadline) {
  if (auto addresses = shared_->cached()) return LookupResult{.addresses = std::move(*addresses)};
  if (!deadline) return shared_->look_up();

  std::packaged_task<LookupResult()> task([shared = shared_] { return shared->look_up(); });
  auto answer = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error& error) {
    return LookupResult{.failure = error.what()};
  }
  if (answer.wait_until(*deadline) == std::future_status::timeout) return std::nullopt;
  return answer.get();
}

}  // namespace poolchaos::reference
