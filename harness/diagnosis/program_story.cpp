#include "harness/diagnosis/program_story.hpp"

#include <fmt/core.h>

#include "harness/checks/evidence.hpp"
#include "harness/diagnosis/network_story.hpp"

namespace poolchaos {
namespace {

std::string advice_for_program(const NetworkStory& network, const Operation& exchange) {
  if (network.is_stale_address) return "Shorten the program's DNS cache.";
  if (network.cause == Cause::forgotten) {
    return fmt::format("Set or shorten a socket timeout, or keep connections idle for less than {}.",
                       describe(network.idle_limit));
  }
  if (network.cause == Cause::silence)
    return fmt::format("Set or shorten a {} timeout.", exchange.op == "connect" ? "connect" : "socket");
  if (network.is_old_server) return "Give connections a maximum lifetime.";
  if (network.cause == Cause::closed_while_idle) return "Test connections before using them.";
  if (network.cause == Cause::closed) return "Reconnect and retry, with a back-off.";
  return network.cause == Cause::none && exchange.error == nullptr
             ? "The time was the server's; set a statement timeout."
             : "";
}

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

std::string describe_exchange(const History& history, const Operation& exchange) {
  return fmt::format("connection {} {} {} {} server {}", *exchange.connection,
                     exchange.end ? "waited" : "was still waiting after",
                     describe(exchange.end.value_or(history.elapsed) - exchange.start),
                     exchange.op == "connect" ? "to connect to" : "for an answer from",
                     history.connections.at(*exchange.connection).server);
}

std::string tell_program_call(const Scenario& scenario, const History& history, const Call& call) {
  const std::string opening = fmt::format("{} {}.", label(call), fate(history, call));
  const Operation* exchange = exchange_behind(history, call);
  if (exchange == nullptr) {
    return opening +
           " Meanwhile no connection waited long for the database or failed, so the cause is inside the "
           "program; see program.log.";
  }
  const NetworkStory network =
      tell_network(scenario, history,
                   {exchange->op == "connect" ? "connect" : "statement", exchange->start,
                    exchange->end.value_or(history.elapsed), exchange->connection, exchange});
  Names sentences{opening, fmt::format("On the wire, {}.", describe_exchange(history, *exchange)),
                  network.words, advice_for_program(network, *exchange)};
  std::erase(sentences, "");
  return join(sentences, " ");
}

}  // namespace poolchaos
