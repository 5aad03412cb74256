#include <fmt/core.h>

#include "harness/checks/evidence.hpp"

namespace poolchaos {
namespace {

long long peak_on_wire(const History& history, const std::string& server) {
  std::multiset<std::pair<Duration, int>> changes;
  for (const auto& [id, connection] : history.connections) {
    if (connection.server != server || !connection.opened) continue;
    changes.emplace(*connection.opened, 1);
    if (connection.closed) changes.emplace(*connection.closed, -1);
  }
  long long peak = 0;
  for (long long open = 0; const auto& change : changes) peak = std::max(peak, open += change.second);
  return peak;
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
      if (max_ && peak != nullptr && peak->sessions > *max_) {
        return {Verdict::fail,
                fmt::format("server {} had {} at {}; the limit is {}", server,
                            counted(peak->sessions, "connection"), describe(peak->answered), *max_)};
      }
      if (at_end_ && last != nullptr && last->sessions > *at_end_) {
        return {Verdict::fail, fmt::format("server {} had {} at the end; the limit is {}", server,
                                           counted(last->sessions, "connection"), *at_end_)};
      }
      if (last == nullptr || (max_ && history.unreachable.contains(server))) {
        doubt = {Verdict::unknown,
                 fmt::format("server {} did not always answer when it was asked for its count", server)};
      } else if (max_ && peak_on_wire(history, server) > *max_ + 1) {
        // The one more is a cancel's connection, or a replacement.
        doubt = {Verdict::unknown,
                 fmt::format("{} were open to server {} at once, but too briefly for it to be asked",
                             counted(peak_on_wire(history, server), "connection"), server)};
      } else if (!history.end.is_null() && history.end.value("reason", "") == "done") {
        doubt = {Verdict::unknown, "the run ended before its duration, since it was made without this check"};
      } else {
        counts.push_back(fmt::format("server {} had at most {}, and {} at the end", server,
                                     counted(peak->sessions, "connection"), last->sessions));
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
