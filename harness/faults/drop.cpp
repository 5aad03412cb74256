#include "harness/faults/fault.hpp"

namespace poolchaos {
namespace {

/// Database packets vanish in the router, and neither end is told.
class Drop : public Fault {
 public:
  Drop(const FaultSpec& spec, const Scenario& scenario) : packets_(packets_in_scope(spec, scenario)) {}

  void install(const FaultSite& site) override {
    site.firewall.block(site.fault, packets_, Firewall::Action::drop);
  }
  void heal(const FaultSite& site) override { site.firewall.clear(site.fault); }

 private:
  PacketFilter packets_;
};

}  // namespace

FaultKind drop_fault() {
  return {"drop", {"for", "server", "flows", "direction"}, construct_fault<Drop>};
}

}  // namespace poolchaos
