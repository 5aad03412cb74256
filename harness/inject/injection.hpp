#pragma once

#include "harness/base/text.hpp"
#include "harness/lab/network/shaper.hpp"

namespace poolchaos {

/// A fault on one destination's TCP traffic, in the calling thread's network namespace.
struct Injection {
  /// "drop", "reset" or "shape".
  std::string kind;
  /// Numeric, of either family.
  Names addresses;
  uint16_t port = 0;
  Duration length{};
  bool to_server = true;
  bool to_client = true;
  LinkQuality quality;
};

inline bool is_ipv6(const std::string& address) {
  return address.find(':') != std::string::npos;
}

/// Puts it into force, calls `on_begun`, waits, and undoes it, also when interrupted. The kernel ends the
/// fault by itself if this process stops or dies.
void inject(const Injection& injection, const Callback& on_begun);

/// A shell script that does the same with iptables and tc, and undoes it however it ends, short of SIGKILL.
/// Each command begins with `prefix`.
std::string equivalent_commands(const Injection& injection, const std::string& prefix);

}  // namespace poolchaos
