#pragma once

#include <map>

#include "harness/lab/network/address.hpp"
#include "harness/lab/network/net_namespace.hpp"
#include "harness/os/event_loop.hpp"

namespace poolchaos {

/// One client connection through a relay.
struct RelayedConnection {
  /// Counts up across all of a lab's relays.
  long long number = 0;
  Flow flow;
  /// The first bytes that the client has sent.
  std::string opening;
};

/// How much of a connection a fault lets through.
struct Passage {
  /// How many of the client's bytes may reach the server in all. While there is a limit, its close does not
  /// either.
  std::optional<size_t> client_bytes;
  bool server_may_answer = true;
};

/// Stands in front of each server as a proxy would. Its kernel goes on acknowledging the client's packets and
/// keepalive probes while it holds their bytes back, which no packet filter can do.
///
/// The servers listen on their loopback addresses, and see each client under its own port.
class Relay {
 public:
  /// Is asked again whenever a connection has something to pass on.
  using Gate = std::function<Passage(const RelayedConnection&)>;
  using OnHeld = std::function<void(size_t fault, const Flow&)>;

  /// Starts a connection to a server that is outside the lab. For any other it gives none.
  using Dial = std::function<std::optional<Fd>(size_t server)>;

  /// A port of a server.
  struct Place {
    size_t server;
    const NetNamespace* network;
    uint16_t port;
    /// Whether the server may listen on every address, so that its kernel must lead clients to another port.
    bool is_taken;
  };

  /// `on_held` hears once of each connection that a fault holds something of.
  Relay(EventLoop& loop, const std::vector<Place>& places, OnHeld on_held, Dial dial);
  ~Relay();

  /// The number of the latest connection, counting all whose handshake is complete.
  long long latest();
  void add_gate(size_t fault, Gate gate);
  /// What it held goes on its way.
  void remove_gate(size_t fault);
  /// Makes the server seem that slow, once. Its answers then meet the gates.
  void delay_answers(const Flow& flow, Duration length);

 private:
  class Link;
  struct Listener {
    Place place;
    Fd socket;
    EventLoop::Handle watch;
  };

  void accept_all(size_t listener);

  EventLoop& loop_;

  OnHeld on_held_;
  Dial dial_;
  std::vector<Listener> listeners_;
  std::map<size_t, Gate> gates_;
  long long latest_ = 0;
  std::map<long long, std::shared_ptr<Link>> links_;
};

}  // namespace poolchaos
