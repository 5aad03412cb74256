#include "harness/lab/faults/fault.hpp"

namespace poolchaos {
namespace {

/// The resolver stops answering, or answers with an error, whatever it has cached.
class DnsFail : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    site.resolver.fail(site.fault, source_.at("mode").text(), packets_.spared);
  }
  void heal(const FaultSite& site) override { site.resolver.restore(site.fault); }
};

const KnownFault kDnsFail("dns_fail", construct_fault<DnsFail>);

}  // namespace
}  // namespace poolchaos
