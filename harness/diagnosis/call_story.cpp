#include "harness/diagnosis/call_story.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/checks/evidence.hpp"
#include "harness/diagnosis/empty_pool.hpp"
#include "harness/diagnosis/network_story.hpp"

namespace poolchaos {
namespace {

constexpr Duration kWorthCallingAWait = 200ms;

/// The longest wait; but if there was none to speak of, the part that failed, or else the first statement.
Span telling_span(const History& history, const Call& call) {
  const std::vector<Span> spans = spans_of(history, call);
  if (spans.empty()) return {"acquire", call.start, call.start};
  Span longest = std::ranges::max(spans, {}, &Span::length);
  const auto failed = std::find_if(spans.rbegin(), spans.rend(), [&](const Span& span) {
    return call.error != nullptr && span.operation->error == call.error;
  });
  const bool is_planned =
      longest.operation->step == "slow" && longest.operation->end && longest.operation->error == nullptr;
  if (failed != spans.rend() && (longest.length() < kWorthCallingAWait || is_planned)) {
    return *std::ranges::max_element(
        spans, {}, [&](const Span& span) { return std::pair(span.operation == failed->operation, span.to); });
  }
  const auto statement = std::ranges::find(spans, "statement", &Span::what);
  return longest.length() < kWorthCallingAWait && statement != spans.end() ? *statement : longest;
}

std::string place_of(const Span& span) {
  static const std::map<std::string, std::string> kPlaces{
      {"acquire", "for a connection"}, {"validate", "in validation"}, {"connect", "connecting"}};
  return kPlaces.contains(span.what) ? kPlaces.at(span.what) : "in its " + span.what;
}

bool is_read_only_error(const CallError* error) {
  return error != nullptr && (error->code == 1290 || error->code == 1836 || error->sqlstate == "25006");
}

class CallStory {
 public:
  CallStory(const Scenario& scenario, const History& history, const SettingNames& names, const Call& call)
      : scenario_(scenario),
        history_(history),
        names_(names),
        call_(call),
        span_(telling_span(history, call)),
        network_(tell_network(scenario, history, span_)) {}

  std::string tell(bool advise, bool follow_holders) const {
    Names sentences{opening()};
    if (is_queueing() && follow_holders) {
      sentences.push_back(timers());
      sentences.push_back(
          explain_empty_pool(scenario_, history_, names_, span_.from + span_.length() / 2, &call_));
      if (advise && !history_.timeout("acquire"))
        sentences.push_back(fmt::format("Set {} too.", names_.of("acquire")));
    } else {
      sentences.insert(sentences.end(), {network_.words, timers(), advise ? advice() : ""});
    }
    std::erase(sentences, "");
    return join(sentences, " ");
  }

 private:
  bool waited() const { return span_.length() >= kWorthCallingAWait; }
  bool is_queueing() const { return span_.what == "acquire" && waited() && network_.cause == Cause::none; }
  bool fired(const char* layer) const { return contains(call_.fired_layers(), layer); }

  std::string opening() const {
    const std::string error = call_.error != nullptr ? fmt::format(" ({})", call_.error->message) : "";
    if (!waited()) {
      if (call_.error != nullptr)
        return fmt::format("{} failed at once, {}{}.", label(call_),
                           span_.what == "acquire" ? "when it borrowed" : place_of(span_), error);
      return fmt::format("{} {}, with no long wait.", label(call_), fate(history_, call_));
    }
    return fmt::format("{} waited {} {}, and {}.", label(call_), describe(span_.length()), place_of(span_),
                       !call_.end                          ? "was still waiting when the run ended"
                       : call_.error != nullptr            ? "failed"
                       : span_.operation->error != nullptr ? "succeeded on a retry"
                                                           : "then succeeded");
  }

  /// The layer that ought to bound this wait on a dead network.
  std::string guard() const {
    if (span_.what == "validate") return "validation";
    return span_.what == "connect" || span_.what == "acquire" ? span_.what : "socket";
  }

  std::string timers() const {
    Names told;
    for (const Firing& firing : call_.fired) {
      const bool repeats = !told.empty() && told.back().starts_with("the " + firing.layer);
      if (firing.layer == "server") told.emplace_back("one of the server's own timeouts fired");
      if (!contains(kPoolLayers, firing.layer) || repeats) continue;
      const bool is_cancel = firing.layer == "statement" || firing.layer == "transaction";
      const bool in_vain =
          is_cancel && call_.ended_by.text() != firing.layer && span_.to - firing.at > kWorthCallingAWait;
      told.push_back(fmt::format("the {} timeout fired after {}{}", firing.layer,
                                 describe(firing.at - firing.since.value_or(call_.start)),
                                 in_vain ? " but could not end the wait" : ""));
    }
    if (waited() && (network_.is_silence() || span_.what == "acquire") && !history_.timeout(guard()) &&
        !fired("socket")) {
      told.push_back(fmt::format("there is no {} timeout", guard()));
    }
    if (told.empty())
      return !waited()              ? ""
             : call_.fired_is_known ? "No timeout of the pool's fired."
                                    : "The evidence does not show which timeouts fired.";
    std::string words = join(told, "; ") + ".";
    words[0] = static_cast<char>(std::toupper(words[0]));
    return words;
  }

  std::string set_or_shorten(const std::string& layer) const {
    const auto limit = history_.timeout(layer);
    if (!limit) return "Set " + names_.of(layer);
    if (span_.length() <= *limit + default_tolerance(*limit))
      return fmt::format("Shorten {} from {}", names_.of(layer), describe(*limit));
    if (layer != "socket" && !history_.timeout("socket"))
      return fmt::format("The {} timeout of {} did not bound this; set {}", layer, describe(*limit),
                         names_.of("socket"));
    return fmt::format(
        "The {} timeout of {} did not bound this wait, so look for a fix in the pool or its driver", layer,
        describe(*limit));
  }

  std::string advice() const {
    if (network_.is_stale_address) return fmt::format("Shorten {}.", names_.of("dns"));
    if (is_read_only_error(call_.error))
      return fmt::format("The connection stays healthy, so the pool keeps it. Set {}.",
                         names_.of("read_only"));
    if (call_.error != nullptr && (call_.error->code == 1040 || call_.error->sqlstate == "53300")) {
      return fmt::format("The server was full; compare its count with {}, in case connections leak.",
                         names_.of("size"));
    }
    switch (network_.cause) {
      case Cause::forgotten:
        return forgotten_advice();
      case Cause::silence:
        return set_or_shorten(guard()) +
               (network_.has_cluster_event ? ", or have the pool act on cluster events." : ".");
      case Cause::closed_while_idle:
        return fmt::format("Turn on {}, or retire connections sooner with {}.", names_.of("validate"),
                           names_.of("lifetime"));
      case Cause::closed:
        return network_.has_cluster_event ? "Have the pool act on cluster events, or retry the call."
                                          : "No setting prevents that; retry the call, with a back-off.";
      case Cause::dns:
        return fmt::format("Keep connections open, and bound the lookup with {}.", names_.of("acquire"));
      case Cause::shutdown:
        return "Close the pool only after calls in flight have finished.";
      case Cause::slow_link:
        return fired("socket")
                   ? fmt::format("Raise {} above the slowest healthy answer.", names_.of("socket"))
                   : "No timeout helps with that; make fewer round trips.";
      default:
        return healthy_advice();
    }
  }

  std::string forgotten_advice() const {
    const std::string cure = fmt::format("keep connections idle for less than {} with {}",
                                         describe(network_.idle_limit), names_.of("idle"));
    if (network_.was_busy)
      return fmt::format("{}, or send TCP keepalives more often than every {}.", set_or_shorten("socket"),
                         describe(network_.idle_limit));
    if (!waited() || call_.ended_by == "socket")
      return fmt::format("Turn on {}, or {}.", names_.of("validate"), cure);
    return fmt::format("{}, or {}.", set_or_shorten(guard()), cure);
  }

  std::string healthy_advice() const {
    if (network_.is_old_server) return fmt::format("Retire connections with {}.", names_.of("lifetime"));
    if (fired("socket"))
      return fmt::format("Set {} above {}, so that a slow statement is cancelled and its connection kept.",
                         names_.of("socket"), names_.of("statement"));
    if (call_.error != nullptr)
      return call_.fired.empty() ? "The error is the server's or the pool's own; no timeout is involved."
                                 : "Make the work shorter, or that timeout longer.";
    if (span_.what != "statement" || history_.duration_of(call_) < kWorthCallingAWait)
      return "Nothing went wrong for it; compare the check with the pool's settings.";
    const bool is_spread_out =
        span_.operation->in_transaction && span_.length() * 2 < history_.duration_of(call_);
    return set_or_shorten(is_spread_out ? "transaction" : "statement") + ".";
  }

  const Scenario& scenario_;
  const History& history_;
  const SettingNames& names_;
  const Call& call_;
  Span span_;
  NetworkStory network_;
};

}  // namespace

std::string tell_call(const Scenario& scenario, const History& history, const SettingNames& names,
                      const Call& call, bool advise) {
  return CallStory(scenario, history, names, call).tell(advise, advise);
}

std::string tell_holder(const Scenario& scenario, const History& history, const SettingNames& names,
                        const Call& call) {
  return CallStory(scenario, history, names, call).tell(true, false);
}

}  // namespace poolchaos
