#include "harness/lab/faults/fault.hpp"

namespace poolchaos {
namespace {

/// The peer acknowledges and never answers, like a stuck proxy. On healing, all that it held is delivered.
class Freeze : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    site.relay->add_gate(
        site.fault, [this, last_existing = site.relay->latest()](const RelayedConnection& connection) {
          if (!packets_.covers(connection.flow, connection.number > last_existing)) return Passage();
          return Passage{packets_.to_server ? std::optional<size_t>(0) : std::nullopt, !packets_.to_client};
        });
  }

  void heal(const FaultSite& site) override { site.relay->remove_gate(site.fault); }
};

const KnownFault kFreeze("freeze", construct_fault<Freeze>);

}  // namespace
}  // namespace poolchaos
