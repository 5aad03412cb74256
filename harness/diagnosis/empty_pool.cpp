#include "harness/diagnosis/empty_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/diagnosis/call_story.hpp"
#include "harness/diagnosis/network_story.hpp"

namespace poolchaos {
namespace {

/// How many connections the call had at that time. Abandoned ones count, for ever.
int held_at(const Call& call, Duration at) {
  int held = 0;
  for (const Operation& operation : call.operations) {
    if (operation.op == "acquire" && operation.end && operation.end <= at && operation.error == nullptr)
      ++held;
    if (operation.op == "release" && operation.end && operation.end <= at) --held;
    if (operation.op == "execute" && operation.start <= at && operation.end.value_or(at) >= at) ++held;
  }
  return held;
}

}  // namespace

std::string explain_empty_pool(const Scenario& scenario, const History& history, const SettingNames& names,
                               Duration at, const Call* waiter) {
  size_t abandoned = 0;
  size_t nested = 0;
  std::vector<const Call*> holders;
  for (const Call& call : history.calls.all()) {
    if (call.start > at) break;
    const auto is_borrowing = [&](const Operation& each) {
      return each.op == "acquire" && each.start <= at && each.end.value_or(at) >= at;
    };
    const auto is_opening = [&](const Span& span) {
      return span.what != "acquire" && span.connection && span.from <= at && span.to >= at;
    };
    const int held = held_at(call, at);
    if (held > 0 && call.end && call.end <= at) {
      abandoned += held;
    } else if (std::ranges::any_of(call.operations, is_borrowing)) {
      nested += held;
      if (held == 0 && &call != waiter && holders.empty() &&
          std::ranges::any_of(spans_of(history, call), is_opening))
        holders.push_back(&call);
    } else if (held > 0) {
      holders.push_back(&call);
    }
  }
  if (nested > holders.size() + abandoned) {
    return fmt::format(
        "{} held by calls that were themselves waiting for another: a deadlock in the pool. Do not borrow "
        "while holding "
        "a connection, or raise {} above the number of such calls.",
        counted(nested, "connection") + (nested == 1 ? " was" : " were"), names.of("size"));
  }
  if (abandoned > holders.size())
    return fmt::format("Calls had abandoned {}. Give each back, and set {}.",
                       counted(abandoned, "connection"), names.of("reclaim"));
  if (!holders.empty()) {
    const Call& longest =
        *std::ranges::max(holders, {}, [&](const Call* call) { return history.duration_of(*call); });
    return fmt::format("Other calls had the pool's connections: {}",
                       tell_holder(scenario, history, names, longest));
  }
  for (const auto& [id, connection] : history.connections) {
    if (connection.call || !connection.hit_by || connection.attempted > at ||
        connection.closed.value_or(at) < at)
      continue;
    const Span opening{"connect", connection.attempted, at, id};
    const auto limit = history.timeout("connect");
    const bool outlasts_limit = connection.opened && limit && at - connection.attempted > *limit * 2;
    return fmt::format(
        "No call had a connection; the pool had been opening one since {}. {} {}",
        describe(std::max<Duration>(connection.attempted, 0s)),
        tell_network(scenario, history, opening).words,
        outlasts_limit
            ? fmt::format("The connect timeout did not cover the login. Set {} in the database driver.",
                          names.of("socket"))
            : fmt::format("Set {}.", names.of("connect")));
  }
  const auto is_refused = [&](const auto& each) {
    return !each.second.opened && each.second.attempted <= at && each.second.attempted + 1min > at;
  };
  if (std::ranges::any_of(history.connections, is_refused))
    return "No call had a connection, and the pool's attempts to open one were failing. No setting prevents "
           "that.";
  return "No call had a connection, and the wire shows none being opened: the pool has lost track of its "
         "places, or is pausing between attempts. Look for a fix in the pool.";
}

}  // namespace poolchaos
