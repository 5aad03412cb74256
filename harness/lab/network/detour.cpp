#include "harness/lab/network/detour.hpp"

#include <net/ethernet.h>
#include <netinet/ip.h>

#include "harness/base/error.hpp"
#include "harness/lab/network/firewall.hpp"

namespace poolchaos {

Detour::Detour(EventLoop& loop, Recorder& recorder, const Network& network,
               std::function<void(Packet)> on_packet)
    : network_(network),
      intake_(Firewall::kDetourGroup, ETH_DATA_LEN,
              [on_packet = std::move(on_packet)](size_t /*number*/, Packet packet) { on_packet(packet); }),
      watch_(loop.on_readable(intake_.fd(), [this, &recorder] {
        if (intake_.drain()) return;
        recorder.record("spoilt", {{"message",
                                    "packets were lost while the router was looking for a statement; "
                                    "raise net.core.rmem_max"}});
      })) {}

void Detour::send_on(Packet ip_packet, std::optional<size_t> server) {
  Fd& socket = sockets_[server];
  if (socket.get() < 0) {
    (server ? network_.server(*server) : network_.client()).inside([&] {
      socket = Fd(checked(::socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW), "open a raw socket"));
    });
  }
  // The kernel works the IP header's checksum out again.
  std::vector packet(ip_packet.begin(), ip_packet.end());
  packet[offsetof(iphdr, ttl)] = kResentTtl;
  sockaddr_in to{AF_INET};
  std::memcpy(&to.sin_addr, &packet[offsetof(iphdr, daddr)], sizeof to.sin_addr);
  checked(::sendto(socket.get(), packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&to),
                   sizeof to),
          "send on a packet that was taken aside");
}

}  // namespace poolchaos
