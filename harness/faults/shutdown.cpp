#include "harness/faults/fault.hpp"

namespace poolchaos {
namespace {

/// The application is told to stop, as by SIGTERM. No new call starts.
class Shutdown : public Fault {
 public:
  Shutdown(const FaultSpec& spec, const Scenario& scenario) {
    for (const FaultSpec& other : scenario.faults) {
      if (other.kind == spec.kind && &other != &spec)
        other.source.fail("an application shuts down only once");
    }
  }

  std::string capability() const override { return "shutdown"; }
  void install(const FaultSite& site) override { site.application.shut_down(); }
};

}  // namespace

FaultKind shutdown_fault() {
  return {"shutdown", {}, construct_fault<Shutdown>};
}

}  // namespace poolchaos
