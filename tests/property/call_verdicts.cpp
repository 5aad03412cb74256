// The checks that judge each call by itself.
#include "tests/property/reading.hpp"

namespace poolchaos::property {
namespace {

constexpr double kTolerance = 0.1;
constexpr double kDiscardedWithin = 0.25;

Verdicts holds(bool condition) {
  return condition ? kPass : kFail;
}

bool has_error(const Call& call, const json& wanted) {
  const json error = call.error();
  return any(wanted.is_array() ? wanted : json::array({wanted}), [&](const json& each) {
    return each == member(error, "code") || each == member(error, "sqlstate");
  });
}

Verdicts connection_was(const Reading& reading, const Call& call, const json& wanted) {
  const Record& record = reading.record;
  json connection;
  for (const Operation& each : call.operations) {
    if (!each.connection().is_null()) connection = each.connection();
  }
  if (connection.is_null()) return either(kFail, kUnknown);
  const bool lent_again = any(record.find({{"connection", connection}}, call.end), [&](const json& event) {
    return event.value("call", call.number) != call.number;
  });
  if (lent_again) return holds(wanted == "reused");
  const double discarded = record.time_of({{"event", "connection_discarded"}, {"connection", connection}});
  if (discarded < record.end && !reading.exceeds(call.end, discarded, kDiscardedWithin))
    return holds(wanted == "discarded");
  // The history does not list what the harness borrowed afterwards.
  const bool stayed_open = record.closed(connection) == kNever && discarded == kNever;
  return wanted == "discarded" && stayed_open ? either(kFail, kUnknown) : kAnyVerdict;
}

/// How often a word stands in the steps of a call's workload.
int mentions(const Record& record, const Call& call, const std::string& word) {
  int count = 0;
  for (const json& workload : record.scenario.at("workload")) {
    const std::string steps = workload.at("name") == call.workload ? workload.at("steps").dump() : "";
    for (size_t at = 0; (at = steps.find('"' + word + '"', at)) != std::string::npos; ++at) ++count;
  }
  return count;
}

/// Of a call that is still under way, and from which these layers are still awaited.
Verdicts may_yet_fire(const Reading& reading, const Call& call, const Events& layers) {
  Verdicts verdicts = kUnknown;
  for (const std::string layer : layers) {
    const bool has_its_own = layer == "statement" && mentions(reading.record, call, "timeout") > 0;
    const double setting = has_its_own ? 0 : reading.record.timeout(layer);
    if (setting == kNever) return kFail;
    if (reading.exceeds(call.start, call.end, setting + kTolerance)) verdicts.insert("fail");
  }
  return verdicts;
}

/// When the timer of a `timeout` event began, by the table of layers, and how long it was set for.
std::pair<double, double> timer_of(const Record& record, const Call& call, const Operation& operation,
                                   const json& fired) {
  const std::string layer = fired.at("layer");
  double start = operation.start;
  for (const json& notice : operation.notices) {
    if (layer != "acquire" && notice.contains("phase") && notice.at("t") <= fired.at("t"))
      start = notice.at("t");
  }
  if (layer == "socket") start = std::max(start, fired.value("quiet_since_s", 0.0));
  for (const Operation& each : call.operations) {
    if (layer == "transaction" && each.is("begin") && each.start <= fired.at("t")) start = each.start;
  }
  const double setting = record.timeout(layer);
  return {start, layer == "statement" ? operation.request.value("timeout_s", setting) : setting};
}

}  // namespace

Verdicts Reading::bounded(const json& check) const {
  return every_call(check, [&](const Call& call) {
    if (exceeds(call.start, call.end, seconds(check, "within"))) return kFail;
    return call.finished() ? kPass : kUnknown;
  });
}

Verdicts Reading::succeeds(const json& check) const {
  const std::vector<Call> calls = selected(check);
  const auto errors =
      std::count_if(calls.begin(), calls.end(), [](const Call& call) { return call.outcome == "error"; });
  if (errors > check.value("max_errors", 0)) return kFail;
  return every_call(check, [&](const Call& call) {
    if (call.finished()) return kPass;
    return ending(call) == Ending::hung ? kFail : kUnknown;
  });
}

Verdicts Reading::outcome(const json& check) const {
  return every_call(check, [&](const Call& call) {
    if (exceeds(call.start, call.end, seconds(check, "at_most", kNever))) return kFail;
    const bool too_short = check.contains("at_least") &&
                           !Reading{record, -lean}.exceeds(call.start, call.end, seconds(check, "at_least"));
    if (!call.finished()) {
      if (member(check, "is") != "hung" || too_short) return kUnknown;
      return check.contains("at_least") || ending(call) != Ending::cut_off ? kPass : kUnknown;
    }
    if (too_short || check.value("is", call.outcome) != call.outcome) return kFail;
    if (check.contains("error") && !has_error(call, check.at("error"))) return kFail;
    return check.contains("connection") ? connection_was(*this, call, check.at("connection")) : kPass;
  });
}

Verdicts Reading::timeout_order(const json& check) const {
  return every_call(check, [&](const Call& call) {
    json fired = json::array();
    bool on_time = true;
    for (const Operation& operation : call.operations) {
      for (const json& notice : operation.notices) {
        if (!notice.contains("layer")) continue;
        fired.push_back(notice.at("layer"));
        if (!check.contains("fired") && notice.at("layer") != check.at("ended_by")) continue;
        const auto [start, setting] = timer_of(record, call, operation, notice);
        on_time = on_time && !exceeds(start, notice.at("t"), setting + kTolerance) &&
                  Reading{record, -lean}.exceeds(start, notice.at("t"), setting - kTolerance);
      }
    }
    // The generator never asks for the layer `os`.
    const Verdicts by_the_kernel =
        record.has({{"event", "connection_closed"}, {"how", "kernel_gave_up"}}, call.start, call.end)
            ? kFail
            : Verdicts();
    const json wanted = check.value("fired", fired);
    if (!call.finished()) {
      if (!on_time || fired.size() > wanted.size() || !std::equal(fired.begin(), fired.end(), wanted.begin()))
        return kFail;
      Events awaited(wanted.begin() + std::ssize(fired), wanted.end());
      if (awaited.empty() && !member(check, "ended_by").is_null()) awaited.push_back(check.at("ended_by"));
      return either(may_yet_fire(*this, call, awaited), by_the_kernel);
    }
    const json ended_by = member(call.error(), "layer");
    const Verdicts verdict =
        holds(on_time && fired == wanted && check.value("ended_by", ended_by) == ended_by);
    return either(verdict, by_the_kernel);
  });
}

Verdicts Reading::served_by(const json& check) const {
  return every_call(check, [&](const Call& call) {
    const int asked = mentions(record, call, "read") + mentions(record, call, "write");
    if (asked == 0) return Verdicts();
    int answered = 0;
    bool unanswered = false;
    for (const Operation& each : call.operations) {
      const json server = member(each.reply, "server");
      if (!server.is_null() && server != check.at("server")) return kFail;
      if (each.attempt != call.attempts) continue;
      answered += server.is_null() ? 0 : 1;
      const bool counts = each.is("acquire") || each.is("begin") || among(each.step(), {"read", "write"});
      unanswered = unanswered || (counts && !each.error().is_null());
    }
    if (answered == asked) return kPass;
    if (!call.finished() && (unanswered || call.error().is_null())) return kUnknown;
    if (unanswered) return kFail;
    return answered > 0 ? kPass : Verdicts();
  });
}

}  // namespace poolchaos::property
