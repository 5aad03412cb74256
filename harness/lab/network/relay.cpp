#include "harness/lab/network/relay.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>
#include <set>

#include "harness/base/error.hpp"
#include "harness/lab/network/firewall.hpp"

namespace poolchaos {
namespace {

/// Beyond this much the relay stops reading, and the sender's window closes.
constexpr size_t kMostHeldBytes = 256 << 10;
constexpr size_t kOpeningBytes = 32 << 10;

void turn_on(const Fd& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.get(), level, option, &on, sizeof on);
}

Fd tcp_socket_in(const NetNamespace& network) {
  Fd socket;
  network.inside([&] {
    socket = Fd(checked(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "open a socket"));
  });
  turn_on(socket, SOL_SOCKET, SO_REUSEADDR);
  turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
  return socket;
}

int call_with_address(int (*call)(int, const sockaddr*, socklen_t), const Fd& socket, Address address,
                      uint16_t port) {
  const sockaddr_in where{AF_INET, htons(port), {htonl(address)}};
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&where), sizeof where);
}

}  // namespace

void lead_clients_to(const Fd& listener, const Relay::Place& place) {
  sockaddr_in own{};
  socklen_t size = sizeof own;
  checked(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&own), &size), "open the relay");
  place.network->inside([&] {
    Nftables().run(
        fmt::format("table ip relay {{ chain in {{ type nat hook prerouting priority 0; tcp dport {} dnat to "
                    "{}:{}; }}; }}\n",
                    place.port, dotted(server_address(place.server)), ntohs(own.sin_port)));
    keep_flows_for_good();
  });
}

/// One direction of a relayed connection.
struct RelayStream {
  std::string waiting;
  size_t passed = 0;
  /// The source has closed, or has been reset.
  bool ended = false;
  bool was_reset = false;
  bool end_passed = false;
  bool blocked = false;
  EventLoop::Handle on_readable;
  EventLoop::Handle on_writable;

  /// Returns what is new.
  std::string_view take_from(const Fd& source) {
    const size_t before = waiting.size();
    std::array<char, 65536> block;
    while (wants_more() && source.get() >= 0) {
      const ssize_t size = ::read(source.get(), block.data(), block.size());
      if (size < 0 && errno == EAGAIN) break;
      if (size > 0) waiting.append(block.data(), size);
      ended = size <= 0;
      was_reset = size < 0;
    }
    return std::string_view(waiting).substr(before);
  }

  void pass_to(const Fd& sink, std::optional<size_t> limit) {
    const size_t allowed =
        limit ? std::min(waiting.size(), *limit - std::min(*limit, passed)) : waiting.size();
    const ssize_t size = allowed > 0 ? ::send(sink.get(), waiting.data(), allowed, MSG_NOSIGNAL) : 0;
    // If the sink is gone, reading from it will tell.
    const size_t done = size >= 0 ? size : errno == EAGAIN ? 0 : allowed;
    blocked = done < allowed;
    waiting.erase(0, done);
    passed += done;
    if (!ended || limit || !waiting.empty() || std::exchange(end_passed, true)) return;
    const linger at_once{1, 0};
    was_reset ? ::setsockopt(sink.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once)
              : ::shutdown(sink.get(), SHUT_WR);
  }

  bool wants_more() const { return !ended && waiting.size() < kMostHeldBytes; }
  bool has_more_than(size_t limit) const { return ended || passed + waiting.size() > limit; }
};

class Relay::Link : public std::enable_shared_from_this<Link> {
 public:
  Link(Relay& relay, const NetNamespace& network, RelayedConnection connection, Fd client)
      : relay_(relay), network_(network), connection_(std::move(connection)), client_(std::move(client)) {}

  /// Moves what can be moved, and waits for the rest.
  void pump() {
    const auto keep_alive = shared_from_this();
    connection_.opening += up_.take_from(client_).substr(0, kOpeningBytes - connection_.opening.size());
    if (!delay_) down_.take_from(server_);
    const Passage passage = ask_gates();
    // The server is not troubled, and does not start its login timer, until something may pass.
    if (server_.get() < 0 && (passage.client_bytes != 0 || passage.server_may_answer)) connect();
    if (server_.get() >= 0) {
      up_.pass_to(server_, passage.client_bytes);
      down_.pass_to(client_, passage.server_may_answer ? std::nullopt : std::optional(0));
    }
    const auto broke = [](const RelayStream& stream) { return stream.end_passed && stream.was_reset; };
    if ((up_.end_passed && down_.end_passed) || broke(up_) || broke(down_) ||
        (up_.ended && server_.get() < 0)) {
      return finish(passage);
    }
    watch(up_, client_, server_);
    if (!delay_) watch(down_, server_, client_);
  }

  void delay_answers(const Flow& flow, Duration length) {
    if (flow != connection_.flow) return;
    down_.on_readable = down_.on_writable = nullptr;
    delay_ = relay_.loop_.after(length, [this] {
      const auto expired = std::exchange(delay_, nullptr);
      pump();
    });
  }

 private:
  /// A held connection stays, even when its client has gone: closing it would be an answer.
  void finish(const Passage& passage) {
    up_.on_readable = up_.on_writable = down_.on_readable = down_.on_writable = nullptr;
    if (server_.get() >= 0 || passage.server_may_answer) relay_.links_.erase(connection_.number);
  }

  Passage ask_gates() {
    Passage all;
    for (const auto& [fault, gate] : relay_.gates_) {
      const Passage one = gate(connection_);
      if (one.client_bytes)
        all.client_bytes = std::min(*one.client_bytes, all.client_bytes.value_or(SIZE_MAX));
      all.server_may_answer = all.server_may_answer && one.server_may_answer;
      const bool holds = (one.client_bytes && up_.has_more_than(*one.client_bytes)) ||
                         (!one.server_may_answer && (server_.get() < 0 || down_.has_more_than(down_.passed)));
      if (holds && held_by_.insert(fault).second) relay_.on_held_(fault, connection_.flow);
    }
    return all;
  }

  void connect() {
    if (auto outside = relay_.dial_(connection_.flow.server)) {
      server_ = std::move(*outside);
      return;
    }
    server_ = tcp_socket_in(network_);
    // Each opener has an address of its own, since two may use one port.
    const std::optional<size_t> opener = connection_.flow.opener;
    call_with_address(::bind, server_, INADDR_LOOPBACK + (opener ? *opener + 1 : 0),
                      connection_.flow.client_port);
    if (call_with_address(::connect, server_, INADDR_LOOPBACK, connection_.flow.server_port) != 0 &&
        errno != EINPROGRESS) {
      down_.ended = down_.was_reset = true;
    }
  }

  void watch(RelayStream& stream, const Fd& source, const Fd& sink) {
    if (!stream.wants_more() || source.get() < 0) {
      stream.on_readable.reset();
    } else if (!stream.on_readable) {
      stream.on_readable = relay_.loop_.on_readable(source.get(), [this] { pump(); });
    }
    stream.on_writable = stream.blocked ? relay_.loop_.on_writable(sink.get(), [this] { pump(); }) : nullptr;
  }

  Relay& relay_;
  const NetNamespace& network_;
  RelayedConnection connection_;
  Fd client_;
  Fd server_;
  RelayStream up_;
  RelayStream down_;
  std::set<size_t> held_by_;
  EventLoop::Handle delay_;
};

Relay::Relay(EventLoop& loop, const std::vector<Place>& places, OnHeld on_held, Dial dial)
    : loop_(loop), on_held_(std::move(on_held)), dial_(std::move(dial)) {
  for (const Place& place : places) {
    Fd socket = tcp_socket_in(*place.network);
    checked(call_with_address(::bind, socket, server_address(place.server), place.is_taken ? 0 : place.port),
            "bind the relay");
    checked(::listen(socket.get(), SOMAXCONN), "open the relay");
    if (place.is_taken) lead_clients_to(socket, place);
    EventLoop::Handle watch =
        loop.on_readable(socket.get(), [this, listener = listeners_.size()] { accept_all(listener); });
    listeners_.push_back({place, std::move(socket), std::move(watch)});
  }
}

Relay::~Relay() = default;

void Relay::accept_all(size_t listener) {
  const Place& place = listeners_[listener].place;
  while (true) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    Fd client(::accept4(listeners_[listener].socket.get(), reinterpret_cast<sockaddr*>(&peer), &size,
                        SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (client.get() < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return;
    checked(client.get(), "accept a connection in the relay");
    const Address from = ntohl(peer.sin_addr.s_addr);
    const RelayedConnection connection{
        ++latest_, {place.server, ntohs(peer.sin_port), place.port, server_at(from), dialled_from(from)}};
    (links_[latest_] = std::make_shared<Link>(*this, *place.network, connection, std::move(client)))->pump();
  }
}

long long Relay::latest() {
  for (size_t listener = 0; listener < listeners_.size(); ++listener) accept_all(listener);
  return latest_;
}

void Relay::delay_answers(const Flow& flow, Duration length) {
  for (const auto& [number, link] : links_) link->delay_answers(flow, length);
}

void Relay::add_gate(size_t fault, Gate gate) {
  gates_[fault] = std::move(gate);
}

void Relay::remove_gate(size_t fault) {
  gates_.erase(fault);
  for (const auto& [number, link] : std::map(links_)) link->pump();
}

}  // namespace poolchaos
