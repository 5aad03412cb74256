#include "harness/diagnosis/diagnosis.hpp"

#include <algorithm>

#include "harness/diagnosis/call_story.hpp"
#include "harness/diagnosis/empty_pool.hpp"
#include "harness/diagnosis/network_story.hpp"
#include "harness/diagnosis/program_story.hpp"

namespace poolchaos {
namespace {

/// Whether the scenario gives a server any setting with a timeout's name.
bool servers_have_timeouts(const Scenario& scenario) {
  return std::ranges::any_of(scenario.servers, [](const ServerSpec& server) {
    return std::ranges::any_of(server.settings | std::views::keys, [](const std::string& name) {
      return name.ends_with("timeout") || name.ends_with("_time");
    });
  });
}

Facts advise_server_timeouts(const Inquiry& inquiry) {
  return servers_have_timeouts(inquiry.scenario) ? Facts() : Facts{{&says::kServerTimeouts}};
}

Facts diagnose_server_count(const Inquiry& inquiry, const CheckSpec& check, const ServerSample* sample) {
  if (sample == nullptr) return {{&says::kBriefPeak}};
  const History& history = inquiry.history;
  const Duration at = std::min(sample->answered, history.elapsed);
  const auto open_among = [&](const std::map<int, Connection>& some) {
    return std::ranges::count_if(some | std::views::values, [&](const Connection& each) {
      return each.server == sample->server && each.opened && each.overlaps(std::min(sample->asked, at), at);
    });
  };
  const long long direct = open_among(history.connections);
  const long long open = direct + open_among(history.links);
  const auto own = history.pools_count_at(at);
  const auto size = history.max_size();
  Facts facts{{.kind = own ? &says::kSessionsAndCount : &says::kSessions,
               .at = sample->answered,
               .count = sample->sessions,
               .of = own,
               .subject = sample->server}};
  // A cancel may need a connection of its own.
  const bool may_cancel = history.timeout("statement") || history.timeout("transaction");
  if (size && direct > *size * (may_cancel ? 2 : 1)) {
    append(facts,
           {{.kind = &says::kSocketsLeaked, .at = at, .count = direct, .of = size}, {&says::kCloseSockets}});
  } else if (sample->sessions > open) {
    facts.push_back({.kind = &says::kSessionsOutlived, .at = at, .count = open});
    append(facts, advise_server_timeouts(inquiry));
  } else {
    facts.push_back({.kind = &says::kSocketsOpen, .at = at, .count = open});
    const auto most = check.source.integer_at("max", 0, kLargestSeed);
    if (most > 0 && direct > most && size > most)
      facts.push_back({.kind = &says::kLower, .subject = inquiry.settings.name("size")});
  }
  return facts;
}

Facts diagnose_capacity(const Inquiry& inquiry) {
  const CapacityProbe& probe = inquiry.history.capacity.value();
  Facts facts{{.kind = &says::kShortOfPlaces, .count = probe.wanted - probe.borrowed, .of = probe.wanted}};
  append(facts, explain_missing_places(inquiry, probe.wanted - probe.borrowed));
  return facts;
}

Facts diagnose_memory(const Inquiry& inquiry, const CheckSpec& check) {
  const History& history = inquiry.history;
  const auto measured = std::ranges::subrange(
      std::ranges::lower_bound(history.memory, check.from.value_or(0s), {}, &MemorySample::at),
      history.memory.end());
  const MemorySample peak = std::ranges::max(measured, {}, &MemorySample::bytes);
  long long statements = 0;
  for (const Call& call : history.calls.all()) {
    statements += std::ranges::count_if(call.operations, [&](const Operation& each) {
      return !each.step.empty() && each.start >= measured.front().at && each.start <= peak.at;
    });
  }
  Facts facts{{.kind = &says::kMemoryGrew,
               .at = measured.front().at,
               .until = peak.at,
               .count = statements,
               .of = (peak.bytes - measured.front().bytes) / 1000}};
  const auto timeout = history.timeout("statement");
  if (statements > 0 && timeout >= history.elapsed)
    facts.push_back({.kind = &says::kNoTimerRanOut, .length = timeout});
  return facts;
}

Facts diagnose_shutdown(const Inquiry& inquiry) {
  const History& history = inquiry.history;
  const Duration began =
      history.faults.at(inquiry.in_force("shutdown", 0s, history.elapsed).value()).installed.value();
  const Call* last = nullptr;
  for (const Call& call : history.calls.all()) {
    if (call.end.value_or(history.elapsed) >
        (last != nullptr ? last->end.value_or(history.elapsed) : began + inquiry.limit.value()))
      last = &call;
  }
  if (last != nullptr) {
    Facts facts{{.kind = &says::kWaitedForACall, .call = last->id}};
    append(facts, tell_call(inquiry, *last));
    return facts;
  }
  for (const auto& [id, connection] : history.connections) {
    const auto hit =
        std::ranges::find_if(connection.hits, [&](const Hit& each) { return each.last >= began; });
    if (hit != connection.hits.end() && connection.opened)
      return {{.kind = &says::kGoodbyeLost, .connection = id, .fault = hit->fault}};
  }
  return {{.kind = &says::kSeeLog, .subject = "driver.log"}};
}

Facts diagnose_cancel(const Inquiry& inquiry, const Call& call) {
  if (call.error == nullptr && call.operations.back().op == "abandon") {
    Facts facts{{.kind = &says::kLeftTransaction, .call = call.id}};
    append(facts, advise_server_timeouts(inquiry));
    return facts;
  }
  Facts facts = tell_call(inquiry, call, Telling::facts_alone);
  const Names fired = call.fired_layers();
  if (call.ended_by == "socket" && call.fired_is_known && !contains(fired, "statement") &&
      !contains(fired, "transaction") &&
      std::ranges::any_of(facts, [](const Fact& each) { return each.kind == &says::kHealthy; })) {
    const Settings& settings = inquiry.settings;
    append(facts, {{&says::kWentOnWorking},
                   {.kind = settings.is_set("statement") ? &says::kShortenBelow : &says::kSetBelow,
                    .subject = settings.name("statement"),
                    .other = settings.name("socket")}});
  } else {
    facts.push_back({&says::kNoCancelTookEffect});
    append(facts, advise_server_timeouts(inquiry));
  }
  return facts;
}

Facts diagnose_writes(const Inquiry& inquiry, const Call& call) {
  const History& history = inquiry.history;
  Facts facts = tell_call(inquiry, call, Telling::facts_alone);
  for (const auto& [tag, rows] : std::ranges::subrange(history.writes.lower_bound({call.id, 0}),
                                                       history.writes.lower_bound({call.id + 1, 0}))) {
    if (rows <= 1) continue;
    const bool by_the_application = std::ranges::count(call.operations, tag.second, &Operation::tag) >= rows;
    append(facts, {{.kind = &says::kRanAgain,
                    .call = call.id,
                    .count = rows,
                    .subject = by_the_application ? "the application's retry" : "the pool or its driver"},
                   {&says::kKeyWrites}});
    return facts;
  }
  if (call.outcome() != "ok") {
    append(facts, {{.kind = &says::kInDoubt, .call = call.id}, {&says::kKeyWrites}});
  } else if (const auto crash = inquiry.in_force("crash", *call.end, history.elapsed)) {
    facts.push_back(
        {.kind = &says::kCrashedSince, .fault = crash, .at = history.faults.at(*crash).installed});
  }
  return facts;
}

/// What became of the last connection that the call held. Empty unless the check is about that, and it went
/// wrong.
Facts diagnose_connection(const Inquiry& inquiry, const CheckSpec& check, const Call& call) {
  const History& history = inquiry.history;
  const auto last_use = std::find_if(call.operations.rbegin(), call.operations.rend(),
                                     [](const Operation& each) { return each.connection.has_value(); });
  if (check.source.json().value("connection", "") != "reused" || last_use == call.operations.rend() ||
      !call.end)
    return {};
  const int id = *last_use->connection;
  const Facts fate =
      history.reuse && history.reuse->withheld.contains(id)
          ? Facts{{.kind = &says::kNeverLentAgain, .connection = id, .count = history.reuse->borrowed}}
          : tell_discard(history, id, *call.end + kLeastTolerance);
  if (fate.empty()) return {};
  Facts facts = tell_call(inquiry, call, Telling::facts_alone);
  if (facts.back().kind != fate.back().kind) append(facts, fate);
  return facts;
}

}  // namespace

Facts diagnose(const Scenario& scenario, const History& history, const CheckSpec& check,
               const Finding& finding) {
  const Inquiry inquiry{scenario, history, Settings(scenario.pools.front(), scenario.engine(), history),
                        finding.limit};
  if (check.kind == "server_connections") return diagnose_server_count(inquiry, check, finding.sample);
  if (check.kind == "capacity") return diagnose_capacity(inquiry);
  if (check.kind == "memory") return diagnose_memory(inquiry, check);
  if (scenario.pools.front().is_program())
    return finding.call != nullptr ? tell_program_call(inquiry, *finding.call)
                                   : Facts{{.kind = &says::kSeeLog, .subject = "program.log"}};
  if (finding.call == nullptr) return diagnose_shutdown(inquiry);
  if (check.kind == "cancelled") return diagnose_cancel(inquiry, *finding.call);
  if (check.kind == "writes_intact") return diagnose_writes(inquiry, *finding.call);
  Facts of_connection = diagnose_connection(inquiry, check, *finding.call);
  return of_connection.empty() ? tell_call(inquiry, *finding.call) : of_connection;
}

}  // namespace poolchaos
