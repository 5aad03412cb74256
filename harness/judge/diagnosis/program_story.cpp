#include "harness/judge/diagnosis/call_story.hpp"
#include "harness/judge/diagnosis/network_story.hpp"

namespace poolchaos {
namespace {

/// The exchange that explains a request: the one that took up most of it, or else one that failed in it.
const Operation* exchange_behind(const History& history, const Call& call) {
  if (call.workload == kWireWorkload) return &call.operations.front();
  const Duration end = call.end.value_or(history.elapsed);
  const Operation* longest = history.longest_exchange(call.start, end);
  if (longest != nullptr) {
    const Duration overlap = std::min(longest->end.value_or(end), end) - std::max(longest->start, call.start);
    if (overlap * 4 > end - call.start && overlap > kLeastTolerance) return longest;
  }
  for (const Operation& exchange : history.exchanges.all()) {
    if (exchange.error != nullptr && exchange.end >= call.start && exchange.end <= end) return &exchange;
  }
  return nullptr;
}

}  // namespace

Facts tell_program_call(const Inquiry& inquiry, const Call& call) {
  const History& history = inquiry.history;
  Facts facts{{.kind = &says::kFate, .call = call.id}};
  const Operation* exchange = exchange_behind(history, call);
  if (exchange == nullptr) {
    facts.push_back({&says::kQuietWire});
    append(facts, tell_network(inquiry, {"http", call.start, call.end.value_or(history.elapsed)}).facts);
    facts.push_back({.kind = &says::kSeeLog, .subject = "program.log"});
    return facts;
  }
  const Span span{exchange->op == "connect" ? "connect" : "statement", exchange->start,
                  exchange->end.value_or(history.elapsed), exchange->connection, exchange};
  facts.push_back({.kind = call.workload == kWireWorkload ? &says::kExchange : &says::kExchangeMeanwhile,
                   .connection = span.connection,
                   .at = span.from,
                   .length = span.length(),
                   .subject = describe_exchange(history, *exchange)});
  const NetworkStory network = tell_network(inquiry, span);
  append(facts, network.facts);
  if (network.cause == Cause::none) append(facts, vouch_for_network(inquiry, call, span));
  return facts;
}

}  // namespace poolchaos
