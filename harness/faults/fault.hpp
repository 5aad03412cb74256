#pragma once

#include <deque>
#include <memory>

#include "harness/lab/firewall.hpp"
#include "harness/lab/resolver.hpp"
#include "harness/lab/shaper.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

class Observer;
class Server;

/// Parts that a lab has only if a fault needs them.
struct LabNeeds {
  bool shaper = false;
};

/// The parts of a running lab that one fault may act on.
struct FaultSite {
  /// The fault's position in the scenario.
  size_t fault;
  EventLoop& loop;
  Recorder& recorder;
  Firewall& firewall;
  Resolver& resolver;
  Observer& observer;
  std::deque<Server>& servers;
  std::optional<Shaper>& shaper;
};

/// Something that goes wrong. Its constructor reads and validates its own keys, and touches nothing.
class Fault {
 public:
  virtual ~Fault() = default;
  virtual void add_needs(LabNeeds& /*needs*/) const {}
  /// The fault is in force when this returns. It throws if it cannot be.
  virtual void install(const FaultSite& site) = 0;
  /// Undoes this fault alone, whatever others are in force.
  virtual void heal(const FaultSite& site) = 0;
  /// The run is ending with this fault in force.
  virtual void finish(const FaultSite& /*site*/) {}
};

struct FaultKind {
  std::string name;
  /// What it takes beside kind, name, at and on.
  Names keys;
  std::unique_ptr<Fault> (*make)(const FaultSpec&, const Scenario&);
};

template <typename Kind>
std::unique_ptr<Fault> construct_fault(const FaultSpec& spec, const Scenario& scenario) {
  return std::make_unique<Kind>(spec, scenario);
}

const std::vector<FaultKind>& fault_kinds();
std::unique_ptr<Fault> make_fault(const FaultSpec& spec, const Scenario& scenario);

LabNeeds lab_needs_of(const Scenario& scenario);

/// The packets in a fault's scope.
PacketFilter packets_in_scope(const FaultSpec& spec, const Scenario& scenario);

}  // namespace poolchaos
