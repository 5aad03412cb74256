#pragma once

#include <deque>
#include <memory>

#include "harness/base/registered.hpp"
#include "harness/lab/network/firewall.hpp"
#include "harness/lab/network/moving_address.hpp"
#include "harness/lab/network/relay.hpp"
#include "harness/lab/network/resolver.hpp"
#include "harness/lab/network/shaper.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

class Observer;
class Server;

/// What a fault can do to the application around the pool.
class ApplicationControl {
 public:
  virtual ~ApplicationControl() = default;
  /// Takes the members of the protocol's `notify`.
  virtual void notify(Json event) = 0;
  virtual void shut_down() = 0;
};

/// For ApplicationControl::notify().
inline Json cluster_event(const std::string& status, bool is_planned, size_t server) {
  return {{"status", status}, {"planned", is_planned}, {"address", dotted(server_address(server))}};
}

/// The parts of a running lab that one fault may act on.
struct FaultSite {
  /// The fault's position in the scenario.
  size_t fault;
  EventLoop& loop;
  Recorder& recorder;
  Firewall& firewall;
  Resolver& resolver;
  MovingAddress& address;
  Observer& observer;
  std::deque<Server>& servers;
  std::optional<Shaper>& shaper;
  std::optional<Relay>& relay;
  ApplicationControl& application;
};

/// Something that goes wrong. Its kind has validated it, and its constructor touches nothing.
class Fault {
 public:
  Fault(const FaultSpec& spec, const Scenario& scenario);
  virtual ~Fault() = default;
  /// The fault is in force when this returns. It throws if it cannot be.
  virtual void install(const FaultSite& site) = 0;
  /// Whether install() has only set something off, for which the run should wait.
  virtual bool is_under_way() const { return false; }
  /// Undoes this fault alone, whatever others are in force. A kind that takes no `for` is never healed.
  virtual void heal(const FaultSite& /*site*/) {}
  /// After heal(), calls back when the healing is complete.
  virtual void when_healed(const FaultSite& /*site*/, const Callback& callback) { callback(); }
  /// The run is ending with this fault in force.
  virtual void finish(const FaultSite& /*site*/) {}

 protected:
  Node source_;
  /// What is in its scope. Servers go by their positions.
  PacketFilter packets_;
  std::vector<size_t> servers_;
};

using KnownFault = Registered<std::unique_ptr<Fault> (*)(const FaultSpec&, const Scenario&)>;

template <typename Kind>
std::unique_ptr<Fault> construct_fault(const FaultSpec& spec, const Scenario& scenario) {
  return std::make_unique<Kind>(spec, scenario);
}

std::unique_ptr<Fault> make_fault(const FaultSpec& spec, const Scenario& scenario);

}  // namespace poolchaos
