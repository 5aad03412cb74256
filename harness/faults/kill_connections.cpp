#include "harness/faults/fault.hpp"
#include "harness/servers/server.hpp"

namespace poolchaos {
namespace {

/// The server ends each of the pool's sessions, once, as at an administrator's command.
class KillConnections : public Fault {
 public:
  KillConnections(const FaultSpec& spec, const Scenario& scenario)
      : servers_(servers_in_scope(spec, scenario)) {
    scenario.require_own_servers(spec.source, spec.kind, spec.scope.server);
  }

  void install(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].kill_sessions();
  }

 private:
  std::vector<size_t> servers_;
};

}  // namespace

FaultKind kill_connections_fault() {
  return {"kill_connections", {"server"}, construct_fault<KillConnections>};
}

}  // namespace poolchaos
