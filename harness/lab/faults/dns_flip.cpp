#include "harness/lab/faults/fault.hpp"

namespace poolchaos {
namespace {

/// The database's name moves to other servers, and back on healing. No connection is touched.
class DnsFlip : public Fault {
 public:
  DnsFlip(const FaultSpec& spec, const Scenario& scenario)
      : Fault(spec, scenario), to_(scenario.server_positions(source_.at("to").texts())) {}

  void install(const FaultSite& site) override { site.resolver.point_to(site.fault, to_); }
  void heal(const FaultSite& site) override { site.resolver.restore(site.fault); }

 private:
  std::vector<size_t> to_;
};

const KnownFault kDnsFlip("dns_flip", construct_fault<DnsFlip>);

}  // namespace
}  // namespace poolchaos
