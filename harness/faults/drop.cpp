#include <fmt/format.h>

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

 protected:
  PacketFilter packets_;
};

/// Only packets above a size vanish, and so does the ICMP notice that would have made their sender try
/// smaller ones.
class Mtu : public Drop {
 public:
  Mtu(const FaultSpec& spec, const Scenario& scenario) : Drop(spec, scenario) {
    constexpr int kLeastForIpv4 = 68;
    constexpr int kLinksOwn = 1500;
    packets_.only = fmt::format("ip length > {}", spec.source.at("bytes").integer(kLeastForIpv4, kLinksOwn));
  }
};

}  // namespace

FaultKind drop_fault() {
  return {"drop", {"for", "server", "flows", "direction"}, construct_fault<Drop>};
}

FaultKind mtu_fault() {
  return {"mtu", {"bytes", "for", "server", "flows", "direction"}, construct_fault<Mtu>};
}

}  // namespace poolchaos
