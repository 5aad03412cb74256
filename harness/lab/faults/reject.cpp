#include "harness/lab/faults/fault.hpp"

namespace poolchaos {
namespace {

/// Packets are dropped, and their sender gets an ICMP error. That ends a connect, but no open connection.
class Reject : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    using enum Firewall::Action;
    const std::string answer = source_.at("with").text();
    site.firewall.block(site.fault, packets_,
                        answer == "prohibited"         ? prohibited
                        : answer == "port_unreachable" ? port_unreachable
                                                       : host_unreachable);
  }
  void heal(const FaultSite& site) override { site.firewall.clear(site.fault); }
};

const KnownFault kReject("reject", construct_fault<Reject>);

}  // namespace
}  // namespace poolchaos
