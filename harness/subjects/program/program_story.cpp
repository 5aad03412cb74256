#include "harness/judge/diagnosis/call_story.hpp"
#include "harness/judge/diagnosis/network_story.hpp"
#include "harness/subjects/program/program_evidence.hpp"

namespace poolchaos {
namespace {

/// The request that failed, or else the longest.
const Operation* telling_request(const History& history, const Call& call) {
  if (call.error != nullptr || call.operations.empty()) return call.failed_operation();
  return &*std::ranges::max_element(call.operations, {}, [&](const Operation& each) {
    return each.end.value_or(history.elapsed) - each.start;
  });
}

/// Of the waits on the wire that were under way for most of the call.
Facts tell_other_waits(const History& history, const Call& call) {
  const Duration end = call.end.value_or(history.elapsed);
  std::set<int> busy;
  std::set<int> opening;
  for (const Operation& exchange : history.exchanges.all()) {
    if (exchange.start > end) break;
    const Duration shared = std::min(exchange.end.value_or(end), end) - std::max(exchange.start, call.start);
    if (exchange.op == "connect" && shared >= 0s &&
        (shared > kWorthCallingAWait || exchange.error != nullptr))
      opening.insert(*exchange.connection);
    if (exchange.op == "query" && shared * 2 > end - call.start) busy.insert(*exchange.connection);
  }
  Facts facts;
  if (!busy.empty()) facts.push_back({.kind = &says::kOthersWaited, .count = std::ssize(busy)});
  if (!opening.empty()) facts.push_back({.kind = &says::kOpeningMeanwhile, .count = std::ssize(opening)});
  return facts;
}

}  // namespace

Facts ProgramEvidence::tell(const Inquiry& inquiry, const Call& call, Telling /*telling*/) const {
  const History& history = inquiry.history;
  Facts facts{{.kind = &says::kFate, .call = call.id}};
  const Operation* request = telling_request(history, call);
  const Operation* exchange =
      request == nullptr || call.workload == kWireWorkload ? request : history.exchange_of(*request);
  if (exchange == nullptr) {
    const bool waited = history.duration_of(call) >= kWorthCallingAWait;
    facts.push_back({waited ? &says::kWaitedInside : &says::kQuietWire});
    append(facts, tell_other_waits(history, call));
    append(facts, tell_network(inquiry, {"http", call.start, call.end.value_or(history.elapsed)}).facts);
    facts.push_back({.kind = &says::kSeeLog, .subject = "program.log"});
    return facts;
  }
  const Span span{exchange->op == "connect" ? "connect" : "statement", exchange->start,
                  exchange->end.value_or(history.elapsed), exchange->connection, exchange};
  std::string words = describe_exchange(history, *exchange);
  if (const CallError* error = exchange->error;
      error != nullptr && exchange != request && !error->number().empty()) {
    words +=
        fmt::format(", and got error {}{}", error->number(), error->is_read_only() ? " (read-only)" : "");
  }
  facts.push_back({.kind = call.workload == kWireWorkload ? &says::kExchange : &says::kItsExchange,
                   .connection = span.connection,
                   .at = span.from,
                   .length = span.length(),
                   .subject = words});
  if (request->was_not_stored && exchange->error != nullptr) facts.push_back({&says::kHidTheError});
  const NetworkStory network = tell_network(inquiry, span);
  append(facts, network.facts);
  if (network.cause == Cause::none) append(facts, vouch_for_network(inquiry, call, span));
  return facts;
}

}  // namespace poolchaos
