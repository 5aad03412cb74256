#include "harness/lab/faults/fault.hpp"
#include "harness/lab/servers/server.hpp"

namespace poolchaos {
namespace {

/// The server refuses writes, as a demoted primary does. Its connections stay open.
class ReadOnly : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].set_read_only(true);
  }

  void heal(const FaultSite& site) override {
    for (const size_t server : servers_) site.servers[server].set_read_only(false);
  }
};

const KnownFault kReadOnly("read_only", construct_fault<ReadOnly>);

}  // namespace
}  // namespace poolchaos
