#include "harness/faults/fault.hpp"

namespace poolchaos {
namespace {

/// The resolver stops answering, or answers with an error, whatever it has cached.
class DnsFail : public Fault {
 public:
  DnsFail(const FaultSpec& spec, const Scenario& /*scenario*/)
      : mode_(spec.source.choice_at("mode", {"timeout", "nxdomain", "servfail"})) {}

  void install(const FaultSite& site) override { site.resolver.fail(site.fault, mode_); }
  void heal(const FaultSite& site) override { site.resolver.restore(site.fault); }

 private:
  std::string mode_;
};

}  // namespace

FaultKind dns_fail_fault() {
  return {"dns_fail", {"mode", "for"}, construct_fault<DnsFail>};
}

}  // namespace poolchaos
