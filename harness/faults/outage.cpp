#include "harness/faults/fault.hpp"
#include "harness/servers/server.hpp"

namespace poolchaos {
namespace {

/// The server's process ends: killed outright for `crash`, or stopped cleanly for `restart`. Its host stays
/// up, so connections are closed and new ones refused. Healing starts it again on the same data.
class Outage : public Fault {
 public:
  Outage(const FaultSpec& spec, const Scenario& scenario)
      : servers_(servers_in_scope(spec, scenario)), cleanly_(spec.kind == "restart") {
    for (const size_t position : servers_) {
      const ServerSpec& server = scenario.servers[position];
      if (server.kind == ServerSpec::Kind::external)
        scenario.require_own_servers(spec.source, spec.kind, server.name);
    }
  }

  void install(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].take_down(cleanly_);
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

 private:
  std::vector<size_t> servers_;
  bool cleanly_;
};

}  // namespace

FaultKind crash_fault() {
  return {"crash", {"for", "server"}, construct_fault<Outage>};
}

FaultKind restart_fault() {
  return {"restart", {"for", "server"}, construct_fault<Outage>};
}

}  // namespace poolchaos
