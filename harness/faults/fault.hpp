#pragma once

#include <deque>
#include <memory>

#include "harness/lab/firewall.hpp"
#include "harness/lab/relay.hpp"
#include "harness/lab/resolver.hpp"
#include "harness/lab/shaper.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

class Observer;
class Server;

/// Parts that a lab has only if a fault needs them.
struct LabNeeds {
  bool shaper = false;
  bool relay = false;
};

/// What a fault can do to the application around the pool.
class ApplicationControl {
 public:
  virtual ~ApplicationControl() = default;
  /// Takes the members of the protocol's `notify`.
  virtual void notify(Json event) = 0;
  virtual void shut_down() = 0;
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
  std::optional<Relay>& relay;
  ApplicationControl& application;
};

/// Something that goes wrong. Its constructor reads and validates its own keys, and touches nothing.
class Fault {
 public:
  virtual ~Fault() = default;
  virtual void add_needs(LabNeeds& /*needs*/) const {}
  /// What the driver must be capable of, for a fault that acts on the application and so needs the pool open.
  virtual std::string capability() const { return ""; }

  /// The fault is in force when this returns. It throws if it cannot be.
  virtual void install(const FaultSite& site) = 0;
  /// Undoes this fault alone, whatever others are in force. A kind that takes no `for` is never healed.
  virtual void heal(const FaultSite& /*site*/) {}
  /// After heal(), calls back when the healing is complete.
  virtual void when_healed(const FaultSite& /*site*/, const Callback& callback) { callback(); }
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

PacketFilter packets_in_scope(const FaultSpec& spec, const Scenario& scenario);
std::vector<size_t> servers_in_scope(const FaultSpec& spec, const Scenario& scenario);

}  // namespace poolchaos
