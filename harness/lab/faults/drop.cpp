#include <fmt/format.h>

#include "harness/lab/faults/fault.hpp"

namespace poolchaos {
namespace {

/// Database packets vanish in the router, and neither end is told.
class Drop : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    site.firewall.block(site.fault, packets_, Firewall::Action::drop);
  }
  void heal(const FaultSite& site) override { site.firewall.clear(site.fault); }
};

/// Only packets above a size vanish, and so does the ICMP notice that would have made their sender try
/// smaller ones.
class Mtu : public Drop {
 public:
  Mtu(const FaultSpec& spec, const Scenario& scenario) : Drop(spec, scenario) {
    packets_.only = fmt::format("ip length > {}", spec.source.at("bytes").integer());
  }
};

const KnownFault kDrop("drop", construct_fault<Drop>);
const KnownFault kMtu("mtu", construct_fault<Mtu>);

}  // namespace
}  // namespace poolchaos
