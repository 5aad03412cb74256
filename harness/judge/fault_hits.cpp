#include "harness/judge/fault_hits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poolchaos {
namespace {

class ImpactFinder {
 public:
  ImpactFinder(const FaultSpec& fault, const FaultRecord& record, const History& history)
      : fault_(fault), record_(record), history_(history) {}

  Impact find(bool is_program) const {
    if (!fault_.kind->capability.empty()) return {true};
    switch (fault_.kind->effect) {
      case Effect::refuses_writes:
        return is_program ? refusals_on_the_wire() : refusals_of_calls();
      case Effect::promotes:
        return {true};
      case Effect::moves_name:
        return hit_if(gave_new_address());
      case Effect::moves_address:
        return hit_if(record_.packets > 0 || reached_new_holder());
      case Effect::ends_sessions:
        return hit_if(had_connection_until(*record_.installed));
      case Effect::kills_server:
      case Effect::stops_server:
        return hit_if(had_connection_until(record_.healed.value_or(history_.elapsed)));
      default:
        return hit_if(record_.packets + record_.connections_forgotten > 0);
    }
  }

 private:
  Impact hit_if(bool hit) const { return hit ? Impact{true} : missed(fault_.kind->miss); }

  Impact missed(std::string_view why) const {
    return {false, fmt::format(R"(fault "{}" hit nothing: {})", fault_.name, why)};
  }

  Impact undecided(std::string_view why) const {
    return {std::nullopt, fmt::format(R"(fault "{}" may have hit nothing: {})", fault_.name, why)};
  }

  bool in_scope(const Connection& connection) const {
    return fault_.scope.server.empty() || fault_.scope.server == connection.server;
  }

  bool meets(const Operation& operation) const {
    return record_.overlaps(operation.start, operation.end.value_or(history_.elapsed)) &&
           (!operation.connection || !history_.links.empty() ||
            in_scope(history_.connections.at(*operation.connection)));
  }

  bool gave_new_address() const {
    const std::string to = join(fault_.source.at("to").texts());
    return std::ranges::any_of(history_.dns, [&](const DnsAnswer& each) {
      return each.answer == to && !each.failed && record_.overlaps(each.at, each.at);
    });
  }

  bool reached_new_holder() const {
    return std::ranges::any_of(history_.connections, [&](const auto& entry) {
      const Duration at = entry.second.opened.value_or(entry.second.attempted);
      return contains(fault_.source.at("to").texts(), entry.second.server) && record_.overlaps(at, at);
    });
  }

  bool had_connection_until(Duration until) const {
    const auto was_there = [&](const auto& entry) {
      const Connection& connection = entry.second;
      if (!in_scope(connection) || (fault_.does(Effect::ends_sessions) && !connection.opened)) return false;
      // The server's close comes before the record of the fault that caused it, but not before that was due.
      const bool may_be_its_doing = connection.opened && connection.closed_how.starts_with("server_");
      const Duration due = record_.due.value_or(fault_.at.value_or(*record_.installed));
      return connection.overlaps(may_be_its_doing ? std::min(due, *record_.installed) : *record_.installed,
                                 until);
    };
    return std::ranges::any_of(history_.connections, was_there) ||
           std::ranges::any_of(history_.links, was_there);
  }

  Impact refusals_of_calls() const {
    bool may_have_written = false;
    for (const Call& call : history_.calls.all()) {
      for (const Operation& operation : call.operations) {
        if (!meets(operation)) continue;
        if (operation.error != nullptr && operation.error->is_read_only()) return {true};
        // A driver that owns the whole statement may have been refused, and have gone elsewhere.
        may_have_written = may_have_written || operation.step == "write" || operation.step == "query" ||
                           operation.step == "lock";
      }
    }
    return may_have_written ? undecided("no caller was told of a refused write") : hit_if(false);
  }

  Impact refusals_on_the_wire() const {
    bool was_used = false;
    for (const Operation& exchange : history_.exchanges.all()) {
      if (!meets(exchange)) continue;
      if (exchange.error != nullptr && exchange.error->is_read_only()) return {true};
      was_used = true;
    }
    return was_used && history_.wire_was_encrypted ? undecided("TLS hides whether the server refused a write")
                                                   : missed("the wire shows no refused write");
  }

  const FaultSpec& fault_;
  const FaultRecord& record_;
  const History& history_;
};

}  // namespace

std::vector<Impact> impacts_of_faults(const Scenario& scenario, const History& history) {
  std::vector<Impact> impacts;
  for (const FaultSpec& fault : scenario.faults) {
    const auto record = history.faults.find(impacts.size());
    impacts.push_back(
        record == history.faults.end() || !record->second.installed
            ? Impact{false, fmt::format(R"(fault "{}" hit nothing: it never began)", fault.name)}
            : ImpactFinder(fault, record->second, history).find(scenario.pools.front().is_program()));
  }
  return impacts;
}

}  // namespace poolchaos
