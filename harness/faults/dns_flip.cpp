#include "harness/faults/fault.hpp"

namespace poolchaos {
namespace {

/// The database's name moves to other servers, and back on healing. No connection is touched.
class DnsFlip : public Fault {
 public:
  DnsFlip(const FaultSpec& spec, const Scenario& scenario)
      : to_(scenario.server_positions(spec.source.at("to").some_of(scenario.server_names(), "server"))) {}

  void install(const FaultSite& site) override { site.resolver.point_to(site.fault, to_); }
  void heal(const FaultSite& site) override { site.resolver.restore(site.fault); }

 private:
  std::vector<size_t> to_;
};

}  // namespace

FaultKind dns_flip_fault() {
  return {"dns_flip", {"to", "for"}, construct_fault<DnsFlip>};
}

}  // namespace poolchaos
