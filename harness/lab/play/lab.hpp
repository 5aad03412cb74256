#pragma once

#include <deque>

#include "harness/job/job.hpp"
#include "harness/lab/faults/fault.hpp"
#include "harness/lab/network/network.hpp"
#include "harness/lab/servers/server.hpp"
#include "harness/lab/wire/interceptor.hpp"

namespace poolchaos {

/// A scenario's network and servers, built inside fresh namespaces. The servers are still starting on return.
struct Lab {
  Lab(EventLoop& event_loop, Outbox& outbox, Recorder& history, const Job& job);

  /// Adds what does not belong to a saved machine. The job may be another, with the same saved_inputs().
  void take_on(const Job& job);

  /// From now on the target's name stands for those servers, whatever was cached.
  void start_resolver(const Scenario& scenario, const Names& to);
  /// Tells the user, once, of something that the subject asked for and the lab lacks.
  void note_missing(const std::string& words);
  /// Does nothing if there is one.
  void start_shaper(const Scenario& scenario);

  FaultSite site_for(size_t fault, ApplicationControl& application) {
    return {fault,    loop,    recorder, firewall, *resolver,  address,
            observer, servers, shaper,   relay,    application};
  }
  /// The connection that a driver's message names with `port` and `peer`, or null.
  TrackedConnection* connection_in(const Json& message);
  /// The connection that a row of that server's ask_sessions() is about, or null.
  TrackedConnection* connection_of(size_t server, const Row& session);
  /// Versions and settings that a reader needs in order to trust the run.
  Json describe(const Scenario& scenario) const;

  EventLoop& loop;
  Recorder& recorder;
  /// Of the scenario's target, like the next.
  const EngineKind& engine;
  /// Null unless the engine is administered.
  const Dialect* dialect;
  Network network;
  std::deque<Server> servers;
  Firewall firewall;
  std::optional<Resolver> resolver;
  MovingAddress address{network};
  Observer observer;
  /// Only if the scenario needs payloads.
  std::optional<Interceptor> interceptor;
  std::optional<Shaper> shaper;
  std::optional<Relay> relay;

 private:
  void set_up_client(const Scenario& scenario);
  void start_relay(const Scenario& scenario);
  void listen_to(StandIn& stand_in, size_t server, const std::string& owner);

  Names missing_;
};

}  // namespace poolchaos
