#include "harness/checks/evidence.hpp"

#include <fmt/format.h>

namespace poolchaos {

Verdict took_at_most(const History& history, Duration from, Duration to, Duration limit) {
  if (to - from <= limit) return Verdict::pass;
  return to - from - history.stalled(from, to) > limit ? Verdict::fail : Verdict::unknown;
}

Verdict took_at_least(const History& history, Duration from, Duration to, Duration limit) {
  // A stall just before `from` means that the start was noticed late.
  if (to - from + history.stalled(from - kLeastTolerance, from) < limit) return Verdict::fail;
  return to - from - history.stalled(from, to) >= limit ? Verdict::pass : Verdict::unknown;
}

Finding against(const History& history, const Call& call, const std::string& message) {
  const Duration length = history.duration_of(call);
  const Duration stalled = history.stalled(call.start, call.start + length);
  if (stalled <= default_tolerance(length)) return {Verdict::fail, message, &call};
  return {Verdict::unknown,
          fmt::format("{}, but the machine stalled for {} meanwhile", message, describe(stalled))};
}

Finding timing(Verdict verdict, const std::string& message) {
  return {verdict, verdict == Verdict::unknown ? message + ", but the machine stalled by more than the margin"
                                               : message};
}

std::string label(const Call& call) {
  return fmt::format("{} at {}", call.workload.text(),
                     describe(std::chrono::round<std::chrono::duration<long, std::centi>>(call.start)));
}

std::string fate(const History& history, const Call& call) {
  const std::string length = describe(history.duration_of(call));
  if (!call.end) return (call.has_a_caller ? "was still hung after " : "was still waiting after ") + length;
  if (!call.error) return "ended ok after " + length;
  const std::string code =
      call.error->code ? std::to_string(*call.error->code) : call.error->sqlstate.value_or("");
  return fmt::format("failed after {} with {} ({})", length, code.empty() ? "an error" : "error " + code,
                     call.error->message);
}

std::string unfinished_fate(const History& history, const Call& call) {
  return fmt::format("was still under way after {} when the run ended", describe(history.duration_of(call)));
}

std::string every_call(size_t count) {
  return count == 1 ? "the call" : count == 2 ? "both calls" : fmt::format("all {} calls", count);
}

}  // namespace poolchaos
