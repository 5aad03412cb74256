#include "harness/diagnosis/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/diagnosis/call_story.hpp"
#include "harness/diagnosis/empty_pool.hpp"
#include "harness/diagnosis/program_story.hpp"

namespace poolchaos {
namespace {

int pools_own_count(const History& history, Duration at) {
  int total = -1;
  for (const auto& [when, count] : history.pool_totals) total = when <= at ? count : total;
  return total;
}

std::string diagnose_server_count(const History& history, const SettingNames& names) {
  const ServerSample& peak = *std::ranges::max_element(history.samples, {}, &ServerSample::sessions);
  const auto size = member<long long>(history.start.value("effective", Json::object()), "max_size");
  size_t still_open = 0;
  size_t closed_unheard = 0;
  for (const auto& [id, connection] : history.connections) {
    if (connection.server != peak.server || !connection.opened || connection.opened > peak.answered) continue;
    const bool is_open = !connection.closed || connection.closed > peak.answered;
    still_open += is_open ? 1 : 0;
    closed_unheard += !is_open && connection.hit_by ? 1 : 0;
  }
  const int own = pools_own_count(history, peak.answered);
  const std::string counts = fmt::format("At {} server {} had {}{}.", describe(peak.answered), peak.server,
                                         counted(peak.sessions, "session"),
                                         own < 0 ? "" : fmt::format(", while the pool counted {}", own));
  if (size && static_cast<long long>(still_open) > *size) {
    return fmt::format(
        "{} The client still had {} open, although the pool holds at most {}: it forgets connections without "
        "closing "
        "them. Make the code that destroys a connection close its socket.",
        counts, counted(still_open, "socket"), *size);
  }
  if (peak.sessions > static_cast<long long>(still_open)) {
    return fmt::format(
        "{} The client had only {} open, so the server kept sessions whose client had gone{}. Set the "
        "server's own "
        "idle and statement timeouts, or its TCP keepalive.",
        counts, counted(still_open, "socket"), closed_unheard > 0 ? " behind a fault" : "");
  }
  return fmt::format("{} The client had as many sockets open. Lower {}.", counts, names.of("size"));
}

std::string diagnose_capacity(const Scenario& scenario, const History& history, const SettingNames& names) {
  return fmt::format("{} of the pool's {} could not be borrowed. {}",
                     history.capacity->wanted - history.capacity->borrowed,
                     counted(history.capacity->wanted, "place"),
                     explain_empty_pool(scenario, history, names, history.elapsed, nullptr));
}

std::string diagnose_memory(const History& history) {
  size_t statements = 0;
  for (const Call& call : history.calls.all()) {
    statements += std::ranges::count_if(call.operations,
                                        [](const Operation& operation) { return !operation.step.empty(); });
  }
  const long long growth =
      std::ranges::max(history.memory, {}, &MemorySample::bytes).bytes - history.memory.front().bytes;
  std::string story =
      fmt::format("The driver's memory grew by {} kB over {} and {}", growth / 1000,
                  counted(statements, "statement"), counted(history.connections.size(), "connection"));
  const auto timeout = history.timeout("statement");
  if (statements < 100 || !timeout || *timeout < history.elapsed) {
    return story +
           ". The history does not show what held it; profile the driver's heap, or measure after warm-up "
           "with \"from\".";
  }
  return story + fmt::format(
                     ", about {} kB a statement. No statement timer of {} had yet run out, so timers that "
                     "were cancelled may still "
                     "be queued. Upgrade the database driver, or shorten the statement timeout.",
                     growth / 1000 / static_cast<long long>(statements), describe(*timeout));
}

std::string diagnose_shutdown(const Scenario& scenario, const History& history, const SettingNames& names) {
  for (const Call& call : history.calls.all()) {
    if (call.outcome() == "hung" ||
        (history.driver_exit && call.end && *call.end + 1s > history.driver_exit->at &&
         history.duration_of(call) > 1s)) {
      return "The shutdown waited for a call. " + tell_call(scenario, history, names, call);
    }
  }
  if (history.driver_exit && !history.driver_exit->succeeded)
    return "The process " + history.driver_exit->how + " while it shut down; see driver.log.";
  if (std::ranges::any_of(history.connections,
                          [](const auto& each) { return each.second.hit_by.has_value(); })) {
    return "A fault kept the pool's goodbyes from the server, or held them up. Close connections without "
           "waiting for an answer, and set "
           "the server's own idle timeout.";
  }
  return "No call was left, and closing the pool itself took too long; see driver.log.";
}

std::string diagnose_cancel(const Scenario& scenario, const History& history, const SettingNames& names,
                            const Call& call) {
  const Names fired = call.fired_layers();
  if (contains(fired, "statement") || contains(fired, "transaction")) {
    return tell_call(scenario, history, names, call, false) +
           " The cancel did not take effect on the server. Set a timeout on the server too, since that needs "
           "no network.";
  }
  return fmt::format(
      "{} Closing a connection does not stop its statement, so the server went on working. Set {} below {}.",
      tell_call(scenario, history, names, call, false), names.of("statement"), names.of("socket"));
}

std::string diagnose_writes(const Scenario& scenario, const History& history, const SettingNames& names,
                            const Call& call) {
  const std::string story = tell_call(scenario, history, names, call, false);
  const auto is_doubled = [&](const auto& write) { return write.first.first == call.id && write.second > 1; };
  if (std::ranges::none_of(history.writes, is_doubled)) {
    return story + (call.outcome() == "ok"
                        ? " The server later lost the row; check how it makes commits durable."
                        : " The caller cannot know from that whether the write took effect. Give each write "
                          "a key, and look it up before repeating it.");
  }
  const auto times_sent = std::ranges::count_if(call.operations, [&](const Operation& each) {
    return each.tag != 0 && is_doubled(*history.writes.lower_bound({call.id, each.tag}));
  });
  return fmt::format(
      "{} The write had reached the server, and {} ran it again. Retry only what is idempotent, or give each "
      "write a unique key.",
      story, times_sent > 1 ? "the application's retry" : "the pool or its driver");
}

}  // namespace

std::string diagnose(const Scenario& scenario, const History& history, const CheckSpec& check,
                     const Call* call) {
  const SettingNames names(scenario.pools.front(), scenario.engine());
  if (check.kind == "server_connections") return diagnose_server_count(history, names);
  if (check.kind == "capacity") return diagnose_capacity(scenario, history, names);
  if (check.kind == "memory") return diagnose_memory(history);
  if (scenario.pools.front().is_program()) {
    return call != nullptr ? tell_program_call(scenario, history, *call)
                           : "The wire does not show why; see program.log.";
  }
  if (call == nullptr) return diagnose_shutdown(scenario, history, names);
  if (check.kind == "cancelled") return diagnose_cancel(scenario, history, names, *call);
  if (check.kind == "writes_intact") return diagnose_writes(scenario, history, names, *call);
  return tell_call(scenario, history, names, *call);
}

}  // namespace poolchaos
