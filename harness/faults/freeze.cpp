#include "harness/faults/fault.hpp"

namespace poolchaos {
namespace {

/// The peer acknowledges and never answers, like a stuck proxy. On healing, all that it held is delivered.
class Freeze : public Fault {
 public:
  Freeze(const FaultSpec& spec, const Scenario& scenario) : scope_(packets_in_scope(spec, scenario)) {}

  void add_needs(LabNeeds& needs) const override { needs.relay = true; }

  void install(const FaultSite& site) override {
    site.relay->add_gate(
        site.fault, [this, last_existing = site.relay->latest()](const RelayedConnection& connection) {
          if (!scope_.covers(connection.flow, connection.number > last_existing)) return Passage();
          return Passage{scope_.to_server ? std::optional<size_t>(0) : std::nullopt, !scope_.to_client};
        });
  }

  void heal(const FaultSite& site) override { site.relay->remove_gate(site.fault); }

 private:
  PacketFilter scope_;
};

}  // namespace

FaultKind freeze_fault() {
  return {"freeze", {"for", "server", "flows", "direction"}, construct_fault<Freeze>};
}

}  // namespace poolchaos
