#pragma once

#include <functional>
#include <span>

#include "harness/lab/netlink.hpp"

namespace poolchaos {

/// The packets that the firewall's rules hit, as the kernel reports them through NFLOG.
class DropLog {
 public:
  using OnPacket = std::function<void(size_t fault, std::span<const uint8_t> ip_packet)>;

  explicit DropLog(OnPacket on_packet);

  int fd() const { return nl_socket_get_fd(socket_.get()); }
  /// Hands over the packets that have been hit so far. False if the kernel had no room for some.
  bool drain();

 private:
  OnPacket on_packet_;
  Owned<nl_sock> socket_;
};

}  // namespace poolchaos
