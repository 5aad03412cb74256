#pragma once

#include <map>

#include "harness/history/recorder.hpp"
#include "harness/lab/network/network.hpp"
#include "harness/lab/network/packet_log.hpp"
#include "harness/os/event_loop.hpp"

namespace poolchaos {

/// Gets the packets that the firewall takes aside, and sends them on. They leave their sender's namespace a
/// second time, so that they meet whatever fault has begun meanwhile. NFQUEUE would do that too, but some
/// kernels lack it.
class Detour {
 public:
  using Packet = std::span<const uint8_t>;

  Detour(EventLoop& loop, Recorder& recorder, const Network& network, std::function<void(Packet)> on_packet);

  /// `server` is the one that sent it; none for the client.
  void send_on(Packet ip_packet, std::optional<size_t> server);

 private:
  const Network& network_;
  PacketLog intake_;
  std::map<std::optional<size_t>, Fd> sockets_;
  EventLoop::Handle watch_;
};

}  // namespace poolchaos
