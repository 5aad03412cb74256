#pragma once

#include "harness/lab/network/net_namespace.hpp"
#include "harness/lab/network/netlink.hpp"

namespace poolchaos {

/// Asks the kernel of whoever opened a connection what no packet shows: it gives up on a connection in
/// silence, and a program's close() is just as silent while unacknowledged data holds back the FIN.
class ClientKernel {
 public:
  enum class Socket { held_by_program, orphaned, gone };

  explicit ClientKernel(const NetNamespace& client);

  Socket look_up(const Flow& flow) const;
  /// How many connections, orphans too, the kernel has aborted because one of its timers ran out.
  long long timeouts() const;

 private:
  Owned<nl_sock> diagnostics_;
  Fd statistics_;
};

}  // namespace poolchaos
