#include "harness/faults/fault.hpp"
#include "harness/servers/server.hpp"

namespace poolchaos {
namespace {

/// The server refuses writes, as a demoted primary does. Its connections stay open.
class ReadOnly : public Fault {
 public:
  ReadOnly(const FaultSpec& spec, const Scenario& scenario) : servers_(servers_in_scope(spec, scenario)) {
    scenario.require_own_servers(spec.source, spec.kind, spec.scope.server);
  }

  void install(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].set_read_only(true);
  }

  void heal(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].set_read_only(false);
  }

 private:
  std::vector<size_t> servers_;
};

}  // namespace

FaultKind read_only_fault() {
  return {"read_only", {"for", "server"}, construct_fault<ReadOnly>};
}

}  // namespace poolchaos
