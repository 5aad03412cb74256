#include <algorithm>

#include "harness/faults/fault.hpp"
#include "harness/faults/link_quality.hpp"

namespace poolchaos {
namespace {

/// A poor link: packets are late, lost or queued.
class Shape : public Fault {
 public:
  Shape(const FaultSpec& spec, const Scenario& scenario)
      : packets_(packets_in_scope(spec, scenario)), quality_(read_link_quality(spec.source)) {
    const auto is_shape = [&](const FaultSpec& other) { return other.kind == spec.kind; };
    if (std::ranges::count_if(scenario.faults, is_shape) > static_cast<long>(Shaper::kMostFaults)) {
      spec.source.fail("a scenario has at most " + counted(Shaper::kMostFaults, "shape fault"));
    }
  }

  void add_needs(LabNeeds& needs) const override { needs.shaper = true; }
  void install(const FaultSite& site) override { site.shaper->begin(site.fault, packets_, quality_); }

  void heal(const FaultSite& site) override {
    finish(site);
    site.shaper->end(site.fault);
  }

  void finish(const FaultSite& site) override {
    site.recorder.record("packets_shaped",
                         {{"fault", site.fault}, {"packets", site.firewall.marked(site.fault)}});
  }

 private:
  PacketFilter packets_;
  LinkQuality quality_;
};

}  // namespace

FaultKind shape_fault() {
  return {"shape",
          {"delay", "jitter", "loss", "rate", "for", "server", "flows", "direction"},
          construct_fault<Shape>};
}

}  // namespace poolchaos
