#include "harness/lab/faults/fault.hpp"
#include "harness/scenario/quantity.hpp"

namespace poolchaos {
namespace {

/// A poor link: packets are late, lost or queued.
class Shape : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    site.shaper->begin(site.fault, packets_, read_link_quality(source_));
  }

  void heal(const FaultSite& site) override {
    finish(site);
    site.shaper->end(site.fault);
  }

  void finish(const FaultSite& site) override {
    site.recorder.record("packets_shaped",
                         {{"fault", site.fault}, {"packets", site.firewall.marked(site.fault)}});
  }
};

const KnownFault kShape("shape", construct_fault<Shape>);

}  // namespace
}  // namespace poolchaos
