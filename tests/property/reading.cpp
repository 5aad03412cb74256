#include "tests/property/reading.hpp"

namespace poolchaos::property {
namespace {

constexpr double kMargin = 0.002;
constexpr double kHealthyOverrun = 0.1;

double planned_length(const Operation& operation) {
  return operation.request.value("length_s", 0.0);
}

/// The overruns of a workload's successes at the kind of operation that `call` is in, call by call.
std::vector<double> overruns_before(const Record& record, const Call& call) {
  const Operation& current = call.operations.back();
  std::vector<double> overruns;
  for (const Call& other : record.calls) {
    for (const Operation& each : other.operations) {
      if (other.workload == call.workload && each.request.at("op") == current.request.at("op") &&
          each.step() == current.step() && each.succeeded())
        overruns.push_back(each.end - each.start - planned_length(each));
    }
  }
  return overruns;
}

}  // namespace

Verdicts worst(const Verdicts& one, const Verdicts& other) {
  if (one.empty() || other.empty()) return either(one, other);
  Verdicts combined;
  for (const std::string& first : one) {
    for (const std::string& second : other)
      combined.insert(first == "fail" || second == "pass" ? first : second);
  }
  return combined;
}

Verdicts either(Verdicts one, const Verdicts& other) {
  one.insert(other.begin(), other.end());
  return one;
}

bool Reading::exceeds(double from, double until, double limit) const {
  return until - from > limit + lean * (kMargin + record.stalled(from, until));
}

Ending Reading::ending(const Call& call) const {
  const bool had_error = any(call.operations, [](const Operation& each) { return !each.error().is_null(); });
  if (call.operations.empty() || !call.operations.back().reply.is_null())
    return had_error ? Ending::undecided : Ending::cut_off;
  const Operation& current = call.operations.back();
  const auto overruns = [&](double usual) {
    return exceeds(current.start, call.end, planned_length(current) + usual + kHealthyOverrun);
  };
  if (!record.hindrances(current.connection(), current.start, call.end).empty())
    return overruns(0) ? Ending::hung : Ending::undecided;
  const std::vector<double> usual = overruns_before(record, call);
  const double lately =
      usual.empty() ? 0 : std::min(usual.back(), usual[usual.size() > 1 ? usual.size() - 2 : 0]);
  if (!had_error && !overruns(lately)) return Ending::cut_off;
  if (usual.empty() && among(current.step(), {"query", "fetch"})) return Ending::undecided;
  if (!overruns(usual.empty() ? 0 : 2 * *std::max_element(usual.begin(), usual.end())))
    return Ending::undecided;
  const auto may_have_it = [&](const Call& other) {
    if (other.finished() || other.number == call.number) return false;
    const auto took_it = [&](const Operation& each) {
      return each.succeeded() && (current.is("acquire") ? each.is("acquire") : each.step() == "lock");
    };
    // Two that wait for each other are not cut off, so look no further than that.
    const bool waits_too =
        !other.operations.empty() && other.operations.back().reply.is_null() &&
        exceeds(other.operations.back().start, other.end, kHealthyOverrun) &&
        (other.operations.back().is("acquire") || other.operations.back().step() == "lock");
    return any(other.operations, took_it) && !waits_too && ending(other) == Ending::cut_off;
  };
  const bool waits = current.is("acquire") || current.step() == "lock";
  return waits && any(record.calls, may_have_it) ? Ending::undecided : Ending::hung;
}

std::vector<Call> Reading::selected(const json& check) const {
  std::vector<Call> calls;
  for (const Call& call : record.calls) {
    if (check.value("workload", call.workload) == call.workload && call.start >= seconds(check, "from") &&
        call.start < seconds(check, "until", kNever))
      calls.push_back(call);
  }
  return calls;
}

Verdicts Reading::every_call(const json& check, const std::function<Verdicts(const Call&)>& judge) const {
  const std::vector<Call> calls = selected(check);
  std::set<std::string> judged_workloads;
  for (const Call& call : calls) {
    if (call.finished() && !judge(call).empty()) judged_workloads.insert(call.workload);
  }
  Verdicts all;
  for (const Call& call : calls) {
    Verdicts own = judge(call);
    const bool left_out =
        !call.finished() && judged_workloads.contains(call.workload) && ending(call) == Ending::cut_off;
    if (left_out && own.erase("unknown") > 0) own.insert("pass");
    all = worst(all, own);
  }
  return all.empty() ? kUnknown : all;
}

}  // namespace poolchaos::property
