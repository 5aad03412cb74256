#include <algorithm>

#include "harness/faults/fault.hpp"
#include "harness/faults/link_quality.hpp"

namespace poolchaos {
namespace {

/// How many of the scenario's other shapes are in force when this one begins, as far as their times show.
/// What is due at the same moment happens in the order of the faults.
size_t shapes_in_force_at(const FaultSpec& spec, const Scenario& scenario) {
  size_t count = 0;
  bool is_listed_earlier = true;
  const auto comes_first = [&](Duration time) {
    return is_listed_earlier ? time <= spec.at : time < spec.at;
  };
  for (const FaultSpec& other : scenario.faults) {
    if (&other.source.json() == &spec.source.json()) is_listed_earlier = false;
    if (other.kind == spec.kind && other.at && comes_first(*other.at) &&
        !(other.heal_after && comes_first(*other.at + *other.heal_after)))
      ++count;
  }
  return count;
}

/// A poor link: packets are late, lost or queued.
class Shape : public Fault {
 public:
  Shape(const FaultSpec& spec, const Scenario& scenario)
      : packets_(packets_in_scope(spec, scenario)), quality_(read_link_quality(spec.source)) {
    const auto is_shape = [&](const FaultSpec& other) { return other.kind == spec.kind; };
    if (std::ranges::count_if(scenario.faults, is_shape) > static_cast<long>(Shaper::kMostFaults)) {
      spec.source.fail("a scenario has at most " + counted(Shaper::kMostFaults, "shape fault"));
    }
    if (spec.at && shapes_in_force_at(spec, scenario) >= Shaper::kMostAtOnce) {
      spec.source.fail(fmt::format("at most {} can be in force at once, and this is one more at {}",
                                   counted(Shaper::kMostAtOnce, "shape fault"), describe(*spec.at)));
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
