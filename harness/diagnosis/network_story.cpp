#include "harness/diagnosis/network_story.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace poolchaos {
namespace {

std::string moment(Duration at) {
  return describe(std::chrono::round<std::chrono::duration<long, std::deci>>(std::max<Duration>(at, 0s)));
}

class NetworkTeller {
 public:
  NetworkTeller(const Scenario& scenario, const History& history, const Span& span)
      : scenario_(scenario), history_(history), span_(span) {}

  NetworkStory tell() {
    const std::optional<int> id = span_.connection ? span_.connection : only_failed_attempt();
    if (id) tell_connection(*id, history_.connections.at(*id));
    if (id && story_.cause == Cause::none) tell_behind(history_.connections.at(*id));
    if (story_.cause == Cause::none) tell_surroundings(id.has_value());
    if (id) tell_address(history_.connections.at(*id));
    story_.has_cluster_event = in_force("notify") != nullptr;
    story_.words = join(sentences_, " ");
    return story_;
  }

 private:
  template <typename... Args>
  void say(Cause cause, fmt::format_string<Args...> format, Args&&... args) {
    story_.cause = cause;
    sentences_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  bool overlaps(const FaultRecord& record) const {
    return record.installed && record.installed <= span_.to && record.healed.value_or(span_.to) >= span_.from;
  }

  /// The latest fault of that kind that was in force during the span.
  const FaultSpec* in_force(std::string_view kind) const {
    const FaultSpec* found = nullptr;
    for (const auto& [index, record] : history_.faults) {
      if (overlaps(record) && scenario_.faults.at(index).kind == kind) found = &scenario_.faults[index];
    }
    return found;
  }

  /// For a borrow that failed with no connection to its name.
  std::optional<int> only_failed_attempt() const {
    if (span_.operation == nullptr || span_.operation->error == nullptr) return std::nullopt;
    std::optional<int> found;
    for (const auto& [id, connection] : history_.connections) {
      if (!connection.opened && connection.closed <= span_.to && connection.closed &&
          connection.attempted >= span_.from)
        found = id;
    }
    return found;
  }

  void tell_connection(int id, const Connection& connection) {
    const bool closed_by_then = connection.closed && connection.closed <= span_.to;
    if (connection.hit_by && connection.hit_at <= span_.to &&
        history_.faults.at(*connection.hit_by).installed) {
      const FaultSpec& fault = scenario_.faults.at(*connection.hit_by);
      const bool had_healed = history_.faults.at(*connection.hit_by).healed.value_or(span_.from) < span_.from;
      if (fault.kind == "idle_kill" || (fault.kind != "reset" && !had_healed))
        tell_hit(id, connection, fault);
    }
    if (closed_by_then && connection.closed_how == "kernel_gave_up") {
      const bool by_keepalive = !connection.keepalive_probes.empty() &&
                                (connection.retransmissions.empty() ||
                                 connection.keepalive_probes.back() > connection.retransmissions.back());
      const auto in_span = [&](const std::vector<Duration>& times) {
        return std::ranges::count_if(times, [&](Duration at) { return at >= span_.from; });
      };
      say(story_.is_silence() ? story_.cause : Cause::silence, "The kernel {} before giving up.",
          by_keepalive ? "had nothing to retransmit, and sent " +
                             counted(in_span(connection.keepalive_probes), "keepalive probe")
                       : "retransmitted " + counted(in_span(connection.retransmissions), "time"));
    } else if (story_.is_silence() && !closed_by_then && connection.retransmissions.empty() &&
               !is_acknowledged_ && span_.what == "statement") {
      say(story_.cause, "The request had got through, so the kernel had nothing to retransmit.");
    } else if (closed_by_then && !connection.closed_how.starts_with("client_")) {
      const std::string who =
          connection.closed_how == "firewall_reset" ? "The firewall" : "Server " + connection.server;
      const Cause cause =
          connection.opened && connection.closed < span_.from ? Cause::closed_while_idle : Cause::closed;
      if (!connection.opened) return say(cause, "{} refused connection {}.", who, id);
      say(story_.is_silence() ? story_.cause : cause, "{} {}{} connection {} at {}.", who,
          cause == Cause::closed ? "" : "had ", connection.closed_how == "server_closed" ? "closed" : "reset",
          id, moment(*connection.closed));
    }
  }

  void tell_hit(int id, const Connection& connection, const FaultSpec& fault) {
    if (fault.kind == "idle_kill") {
      story_.idle_limit = fault.source.at("after").duration();
      story_.was_busy = connection.hit_at > span_.from;
      say(Cause::forgotten, "The firewall {} connection {} at {}.",
          story_.was_busy ? "forgot" : "had forgotten", id, moment(connection.hit_at));
    } else if (fault.kind == "freeze" || fault.kind == "stall") {
      is_acknowledged_ = true;
      say(Cause::silence,
          "From {} the peer acknowledged connection {} and never answered, so the kernel saw nothing wrong.",
          moment(connection.hit_at), id);
    } else {
      say(Cause::silence, "From {} the network silently dropped the {}packets of connection {}, to {}.",
          moment(connection.hit_at), fault.kind == "mtu" ? "large " : "", id, connection.server);
    }
  }

  /// A server of the user's may be a proxy, whose own connections the history does not follow.
  void tell_behind(const Connection& connection) {
    const auto server = std::ranges::find(scenario_.servers, connection.server, &ServerSpec::name);
    if (server == scenario_.servers.end() || server->kind != ServerSpec::Kind::command) return;
    for (const auto& [index, record] : history_.faults) {
      const FaultSpec& fault = scenario_.faults.at(index);
      if (!overlaps(record) || !contains({"drop", "freeze", "stall", "mtu"}, fault.kind)) continue;
      const auto target = fault.source.find("server");
      if (!target || target->json() == connection.server) continue;
      return say(Cause::silence,
                 "Its connection to {} was healthy, but another server met the fault {} from {}.",
                 connection.server, fault.name, moment(*record.installed));
    }
  }

  void tell_surroundings(bool has_connection) {
    const auto failed = std::ranges::find_if(history_.dns, [&](const DnsAnswer& each) {
      return each.failed && each.at >= span_.from && each.at <= span_.to;
    });
    if (!has_connection && failed != history_.dns.end())
      return say(Cause::dns, "Looking up the database's name failed ({}).", failed->answer);
    if (!has_connection && in_force("shutdown") != nullptr)
      return say(Cause::shutdown, "The application was shutting down, and had already closed the pool.");
    if (!has_connection) return;
    if (in_force("shape") != nullptr) return say(Cause::slow_link, "The link was slow or losing packets.");
    for (const auto& [id, other] : history_.connections) {
      if (other.call || !other.hit_by || other.attempted < span_.from || other.attempted > span_.to) continue;
      return say(Cause::silence,
                 "Its own connection was healthy, but connection {}, opened at {}, got no answer.", id,
                 moment(other.attempted));
    }
    say(Cause::none, "The network was healthy{}.",
        in_force("read_only") != nullptr ? ", and the server read-only" : "");
  }

  void tell_address(const Connection& connection) {
    const FaultSpec* flip = in_force("dns_flip");
    if (flip == nullptr) return;
    const Names to = flip->source.at("to").json();
    const Duration moved = *history_.faults.at(flip - scenario_.faults.data()).installed;
    if (contains(to, connection.server) || moved > span_.from) return;
    const auto asked = std::ranges::upper_bound(history_.dns, connection.attempted, {}, &DnsAnswer::at);
    const Duration last_asked = asked == history_.dns.begin() ? 0s : std::prev(asked)->at;
    story_.is_old_server = connection.attempted < moved;
    story_.is_stale_address = !story_.is_old_server && last_asked + kLeastTolerance < connection.attempted;
    sentences_.push_back(fmt::format(
        "The name had moved to {} at {}, but {}.", join(to), moment(moved),
        story_.is_old_server      ? "this connection to " + connection.server + " was older"
        : story_.is_stale_address ? fmt::format("the pool still used its answer from {}", moment(last_asked))
                                  : "the old answer's TTL had not run out"));
  }

  const Scenario& scenario_;
  const History& history_;
  const Span& span_;
  NetworkStory story_;
  Names sentences_;
  bool is_acknowledged_ = false;
};

}  // namespace

NetworkStory tell_network(const Scenario& scenario, const History& history, const Span& span) {
  return NetworkTeller(scenario, history, span).tell();
}

}  // namespace poolchaos
