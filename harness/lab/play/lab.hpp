#pragma once

#include <deque>

#include "harness/job/job.hpp"
#include "harness/lab/faults/fault.hpp"
#include "harness/lab/network/network.hpp"
#include "harness/lab/servers/server.hpp"
#include "harness/lab/wire/observer.hpp"

namespace poolchaos {

/// A scenario's network and servers, built inside fresh namespaces. The servers are still starting on return.
struct Lab {
  Lab(EventLoop& event_loop, Outbox& outbox, Recorder& history, const Job& job);

  /// Adds what does not belong to a saved machine. The job may be another, with the same saved_inputs().
  void take_on(const Job& job);

  FaultSite site_for(size_t fault, ApplicationControl& application) {
    return {fault, loop, recorder, firewall, *resolver, observer, servers, shaper, relay, application};
  }
  /// The connection that a driver's message names with `port` and `peer`, or null.
  TrackedConnection* connection_in(const Json& message);
  /// Versions and settings that a reader needs in order to trust the run.
  Json describe(const Scenario& scenario) const;

  EventLoop& loop;
  Recorder& recorder;
  const EngineKind& engine;
  const Dialect& dialect;
  Network network;
  std::deque<Server> servers;
  Firewall firewall;
  std::optional<Resolver> resolver;
  Observer observer;
  std::optional<Shaper> shaper;
  std::optional<Relay> relay;

 private:
  void set_up_client(const Scenario& scenario);
  void start_relay(const Scenario& scenario);
};

}  // namespace poolchaos
