#include "harness/lab/faults/fault.hpp"
#include "harness/lab/servers/server.hpp"

namespace poolchaos {
namespace {

/// The server's process ends: killed outright for `crash`, or stopped cleanly for `restart`. Its host stays
/// up, so connections are closed and new ones refused. Healing starts it again on the same data.
template <bool Cleanly>
class Outage : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].take_down(Cleanly);
  }

  void heal(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].bring_up();
  }

  void when_healed(const FaultSite& site, const Callback& callback) override {
    const auto starting = std::make_shared<size_t>(servers_.size());
    for (const size_t server : servers_) {
      site.servers[server].when_ready([starting, callback] {
        if (--*starting == 0) callback();
      });
    }
  }
};

const KnownFault kCrash("crash", construct_fault<Outage<false>>);
const KnownFault kRestart("restart", construct_fault<Outage<true>>);

}  // namespace
}  // namespace poolchaos
