#include "harness/lab/faults/fault.hpp"
#include "harness/lab/servers/server.hpp"

namespace poolchaos {
namespace {

/// The server ends each of the pool's sessions, once, as at an administrator's command.
class KillConnections : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].kill_sessions();
  }
};

const KnownFault kKillConnections("kill_connections", construct_fault<KillConnections>);

}  // namespace
}  // namespace poolchaos
