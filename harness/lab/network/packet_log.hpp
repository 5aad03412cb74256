#pragma once

#include <functional>
#include <span>

#include "harness/lab/network/netlink.hpp"

namespace poolchaos {

/// The packets that the firewall sends to one NFLOG group, each with the number in its rule's prefix.
class PacketLog {
 public:
  using OnPacket = std::function<void(size_t number, std::span<const uint8_t> ip_packet)>;

  /// Packets are cut to `bytes`.
  PacketLog(int group, int bytes, OnPacket on_packet);

  int fd() const { return nl_socket_get_fd(socket_.get()); }
  /// Hands over the packets so far. False if some were lost for lack of room.
  bool drain();

 private:
  OnPacket on_packet_;
  Owned<nl_sock> socket_;
};

}  // namespace poolchaos
