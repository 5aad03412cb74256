#include <fmt/format.h>

#include "harness/checks/evidence.hpp"

namespace poolchaos {
namespace {

using Stretch = std::optional<std::pair<Duration, Duration>>;

/// The most of a server's connections whose stretches overlap, and when.
std::pair<long long, Duration> peak_of(const History& history, const std::string& server,
                                       const std::function<Stretch(const Connection&)>& stretch_of) {
  std::multiset<std::pair<Duration, int>> changes;
  for (const auto* some : {&history.connections, &history.links}) {
    for (const Connection& connection : *some | std::views::values) {
      const Stretch stretch = connection.server == server ? stretch_of(connection) : std::nullopt;
      if (stretch && stretch->first < stretch->second)
        changes.insert({{stretch->first, 1}, {stretch->second, -1}});
    }
  }
  std::pair<long long, Duration> peak;
  for (long long open = 0; const auto& [at, change] : changes) {
    open += change;
    if (open > peak.first) peak = {open, at};
  }
  return peak;
}

Stretch while_open(const Connection& connection) {
  if (!connection.opened) return std::nullopt;
  return std::pair(*connection.opened, connection.closed.value_or(Duration::max()));
}

Stretch while_open_for_calls(const Connection& connection) {
  return connection.call ? while_open(connection) : std::nullopt;
}

Stretch while_answering(const Connection& connection) {
  if (!connection.alive_until) return std::nullopt;
  return std::pair(*connection.logged_in_by, *connection.alive_until);
}

/// Each server's own count of the pool's connections stays in bounds.
class ServerConnections : public Check {
 public:
  ServerConnections(const CheckSpec& spec, const Scenario& scenario)
      : Check(spec),
        max_(spec.source.integer_at("max", 0, kLargestSeed)),
        at_end_(spec.source.integer_at("at_end", 0, kLargestSeed)),
        servers_(scenario.own_server_names()) {
    if (!max_ && !at_end_) spec.source.fail(R"(say what to expect, with "max" or "at_end")");
    if (servers_.empty()) scenario.require_own_servers(spec.source, spec.kind);
    if (const auto server = spec.source.find("server")) {
      servers_ = {server->one_of(scenario.server_names(), "server")};
      scenario.require_own_servers(*server, spec.kind, servers_.front());
    }
  }

  void add_needs(Needs& needs) const override { needs.whole_duration = true; }

  Finding judge(const History& history) const override {
    Names counts;
    std::optional<Finding> doubt;
    for (const std::string& server : servers_) {
      const ServerSample* peak = nullptr;
      const ServerSample* last = nullptr;
      for (const ServerSample& sample : history.samples) {
        if (sample.server != server) continue;
        if (peak == nullptr || sample.sessions > peak->sessions) peak = &sample;
        if (sample.asked >= history.elapsed) last = &sample;
      }
      const auto too_many = [&](const ServerSample* sample, long long count, const std::string& when,
                                long long limit) {
        return Finding{.verdict = Verdict::fail,
                       .message = fmt::format("server {} had {} at {}; the limit is {}", server,
                                              counted(count, "connection"), when, limit),
                       .sample = sample};
      };
      if (max_ && peak != nullptr && peak->sessions > *max_)
        return too_many(peak, peak->sessions, describe(peak->answered), *max_);
      if (at_end_ && last != nullptr && last->sessions > *at_end_)
        return too_many(last, last->sessions, "the end", *at_end_);
      const auto [answering, since] = peak_of(history, server, while_answering);
      if (max_ && answering > *max_) return too_many(nullptr, answering, describe(since), *max_);
      const long long open = peak_of(history, server, while_open).first;
      if (last == nullptr || (max_ && history.unreachable.contains(server))) {
        doubt = {Verdict::unknown,
                 fmt::format("server {} did not always answer when it was asked for its count", server)};
      } else if (max_ && (open > *max_ + 1 || peak_of(history, server, while_open_for_calls).first > *max_)) {
        // The one more, which no call used, is a cancel's connection.
        doubt = {Verdict::unknown,
                 fmt::format("{} were open to server {} at once, but too briefly for it to be asked",
                             counted(open, "connection"), server)};
      } else if (!history.end.is_null() && history.end.value("reason", "") == "done") {
        doubt = {Verdict::unknown, "the run ended before its duration, since it was made without this check"};
      } else {
        counts.push_back(
            fmt::format("server {} had at most {} when it was asked, and {} at the end{}", server,
                        counted(peak->sessions, "connection"), last->sessions,
                        open > peak->sessions ? fmt::format("; the wire shows up to {} open", open) : ""));
      }
    }
    return doubt.value_or(Finding{Verdict::pass, join(counts, "; ")});
  }

 private:
  std::optional<long long> max_;
  std::optional<long long> at_end_;
  Names servers_;
};

}  // namespace

CheckKind server_connections_check() {
  return {"server_connections", {"max", "at_end", "server"}, construct_check<ServerConnections>};
}

}  // namespace poolchaos
