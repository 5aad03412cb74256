#include <netinet/in.h>

#include "harness/base/error.hpp"
#include "harness/lab/faults/fault.hpp"
#include "harness/lab/wire/observer.hpp"

namespace poolchaos {
namespace {

/// Open connections get an RST at once, and until healing so does any packet in scope.
/// `direction` is the way that the RSTs travel.
class Reset : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    PacketFilter answered = packets_;
    std::swap(answered.to_server, answered.to_client);
    site.firewall.block(site.fault, answered, Firewall::Action::reset);
    if (packets_.flows == "new") return;

    // A rule only answers packets, and an end that is waiting for a reply sends none.
    site.observer.catch_up();
    const Fd raw(checked(::socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW), "open a raw socket"));
    for (const auto& [id, connection] : site.observer.flows().open()) {
      if (!connection->opened || !packets_.covers(connection->flow, false)) continue;
      if (packets_.to_client) send_reset(site, raw, *connection, false);
      if (packets_.to_server) send_reset(site, raw, *connection, true);
    }
  }

  void heal(const FaultSite& site) override { site.firewall.clear(site.fault); }

 private:
  static void send_reset(const FaultSite& site, const Fd& raw, const TrackedConnection& connection,
                         bool to_server) {
    const Sender& impersonated = to_server ? connection.client : connection.server;
    const Sender& victim = to_server ? connection.server : connection.client;
    // Only the very next sequence number is accepted: what has got through, or after a loss what was
    // acknowledged.
    for (const auto& seq : std::set{impersonated.delivered, victim.ack}) {
      if (!seq) continue;
      const std::vector<uint8_t> packet = forge_reset(connection.flow, to_server, *seq);
      const sockaddr_in to{
          AF_INET,
          0,
          {htonl(to_server ? server_address(connection.flow.server) : connection.flow.client_address())}};
      checked(::sendto(raw.get(), packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&to),
                       sizeof to),
              "send an RST");
    }
    site.recorder.record("packet_forged", {{"connection", connection.id},
                                           {"fault", site.fault},
                                           {"direction", to_server ? "to_server" : "to_client"}});
  }
};

const KnownFault kReset("reset", construct_fault<Reset>);

}  // namespace
}  // namespace poolchaos
