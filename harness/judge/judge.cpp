#include "harness/judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/judge/checks/check.hpp"
#include "harness/judge/diagnosis/wording.hpp"
#include "harness/judge/doubts.hpp"
#include "harness/judge/program_evidence.hpp"
#include "harness/judge/run_report.hpp"
#include "harness/scenario/app.hpp"

namespace poolchaos {
namespace {

Json fault_records(const Scenario& scenario, const History& history, const std::vector<Impact>& impacts) {
  Json records = Json::array();
  for (size_t i = 0; i < scenario.faults.size(); ++i) {
    const FaultRecord record = history.faults.contains(i) ? history.faults.at(i) : FaultRecord();
    records.push_back({{"name", scenario.faults[i].name},
                       {"kind", scenario.faults[i].kind->name},
                       {"installed_s", seconds_or_null(record.installed)},
                       {"healed_s", seconds_or_null(record.healed)},
                       {"packets", record.packets},
                       {"hit", or_null(impacts[i].hit)}});
    if (impacts[i].was_escaped) records.back()["escaped"] = true;
  }
  return records;
}

/// Judges the checks of one run.
class CheckJudge {
 public:
  CheckJudge(const Scenario& scenario, const History& history, const std::vector<Impact>& impacts)
      : scenario_(scenario),
        history_(history),
        impacts_(impacts),
        doubts_(doubts_about(scenario, history, impacts)) {}

  /// Its entry in the result.
  Json judge(const CheckSpec& spec) {
    const auto check = make_check(is_program_ ? as_for_program(spec, scenario_) : spec, scenario_);
    Finding finding = weigh(spec);
    note_recovery(spec, *check, finding);
    const KnownFailure* known = known_failure(spec);
    verdict = std::max(verdict, finding.verdict);
    Json entry{{"name", spec.name},
               {"kind", spec.kind->name},
               {"verdict", name_of(finding.verdict)},
               {"expected", name_of(known != nullptr ? Verdict::fail : Verdict::pass)},
               {"message", finding.message}};
    for (const auto& [key, value] : finding.details) entry[key] = value;
    if (finding.call != nullptr) entry["call"] = finding.call->id;
    if (finding.verdict != Verdict::fail) return entry;
    entry.update(explanation(*check, finding));
    if (known != nullptr && known->ceiling) add_ceiling(spec, *known->ceiling, entry);
    return entry;
  }

  std::optional<std::string> first_doubt() const {
    return doubts_.empty() ? std::nullopt : std::optional(doubts_.front().reason);
  }

  /// Over the checks so far.
  Verdict verdict = Verdict::pass;
  std::optional<Duration> recovery;
  /// Whether a check of recovery passed because the pool had nothing to recover from.
  bool has_escaped = false;

 private:
  /// A check that breaks down on a history costs only its own verdict.
  static Finding breakdown(const std::exception& problem) {
    return {Verdict::unknown, fmt::format("the check broke down on this history ({})", problem.what())};
  }

  Finding judge_alone(const CheckSpec& spec) const {
    try {
      return is_program_ ? judge_program(spec, scenario_, history_, impacts_)
                         : make_check(spec, scenario_)->judge(history_);
    } catch (const std::exception& problem) {
      return breakdown(problem);
    }
  }

  /// A pass needs a run that put the check to the test. A failure only needs to be certain.
  Finding weigh(const CheckSpec& spec) const {
    Finding finding = judge_alone(spec);
    const auto lets_it_stand = [&](const Doubt& doubt) {
      return finding.verdict == Verdict::fail && doubt.lets_stand(spec, finding);
    };
    if (!std::ranges::all_of(doubts_, lets_it_stand)) return {Verdict::unknown, doubts_.front().reason};
    const std::string why =
        finding.verdict == Verdict::pass ? why_untested(spec, scenario_, history_, impacts_) : "";
    return why.empty() ? finding : Finding{Verdict::unknown, why};
  }

  void note_recovery(const CheckSpec& spec, const Check& check, Finding& finding) {
    if (!doubts_.empty() || has_died(scenario_, history_)) return;
    std::optional<Duration> took;
    try {
      took = check.recovery(history_);
    } catch (const std::exception& problem) {
      finding = breakdown(problem);
    }
    if (!took) return;
    if (finding.verdict == Verdict::fail || (!was_never_disturbed(scenario_, impacts_) &&
                                             why_untested(spec, scenario_, history_, impacts_).empty())) {
      recovery = std::max(recovery, took);
      return;
    }
    const auto escape = std::ranges::find(impacts_, true, &Impact::was_escaped);
    if (finding.verdict != Verdict::pass) return;
    has_escaped = escape != impacts_.end();
    finding.message = "passed with nothing to recover from, since " +
                      (has_escaped ? escape->remark : "no fault hit anything");
  }

  const KnownFailure* known_failure(const CheckSpec& spec) const {
    const auto list = scenario_.expect_fail.find(scenario_.pools.front().name);
    if (list == scenario_.expect_fail.end()) return nullptr;
    const auto found = std::ranges::find(list->second, spec.name, &KnownFailure::check);
    return found == list->second.end() ? nullptr : &*found;
  }

  /// The same check is judged again, with the ceiling for its limit.
  void add_ceiling(CheckSpec spec, Duration ceiling, Json& entry) const {
    Json source = spec.source.json();
    source["within"] = written(ceiling);
    spec.source = Node(Document::of(source, "expect_fail"));
    const Finding finding = weigh(spec);
    entry["ceiling"] = {{"at_most_s", to_seconds(ceiling)}, {"verdict", name_of(finding.verdict)}};
    entry["message"].get_ref<std::string&>() +=
        finding.verdict == Verdict::unknown
            ? fmt::format("; whether it keeps to its known ceiling of {} is unknown: {}", describe(ceiling),
                          finding.message)
            : fmt::format("; that is {} its known ceiling of {}",
                          finding.verdict == Verdict::pass ? "within" : "beyond", describe(ceiling));
  }

  /// The members of a failed check's entry that explain it. A diagnosis that breaks down costs only itself.
  Json explanation(const Check& check, const Finding& finding) const {
    try {
      const Settings settings(scenario_.pools.front(), scenario_.engine(), history_);
      Facts facts = check.explain({scenario_, history_, settings, finding.limit}, finding);
      const bool has_ended = is_program_ && add_programs_end(facts, finding, scenario_, history_, impacts_);
      Json members = diagnosis_of(facts, scenario_, history_);
      if (has_ended) {
        const std::string& output = history_.driver_exit->output;
        members["diagnosis"].get_ref<std::string&>() +=
            output.empty() ? " It had printed nothing."
                           : " Its last lines of output were:" + last_lines(output, SIZE_MAX);
      }
      return members;
    } catch (const std::exception& problem) {
      return {{"diagnosis", fmt::format("The diagnosis broke down on this history ({}).", problem.what())}};
    }
  }

  const Scenario& scenario_;
  const History& history_;
  const std::vector<Impact>& impacts_;
  std::vector<Doubt> doubts_;
  bool is_program_ = scenario_.pools.front().is_program();
};

}  // namespace

Json judge_run(const Scenario& scenario, const History& history) {
  const std::vector<Impact> impacts = impacts_of_faults(scenario, history);
  CheckJudge judge(scenario, history, impacts);
  Json checks = Json::array();
  for (const CheckSpec& spec : scenario.checks) checks.push_back(judge.judge(spec));
  const bool as_expected = std::all_of(checks.begin(), checks.end(), [](const Json& check) {
    return standing_of(check) == RunReport::Standing::as_expected;
  });
  Names notes = notes_on(scenario, history, impacts);
  if (judge.first_doubt() && judge.verdict == Verdict::fail)
    notes.insert(notes.begin(), "the failure is certain, although " + *judge.first_doubt());

  Duration longest_stall{};
  for (const Stall& stall : history.stalls.all())
    longest_stall = std::max(longest_stall, stall.to - stall.from);
  Json environment = history.start.is_null() ? Json::object() : history.start;
  for (const char* key : {"t", "event", "version", "scenario", "pool", "clock", "seed", "verifies_writes"})
    environment.erase(key);
  Json result{{"version", 1},
              {"scenario", scenario.name},
              {"pool", scenario.pools.front().name},
              {"clock", scenario.clock},
              {"seed", scenario.seed},
              {"verdict", name_of(judge.verdict)},
              {"as_expected", as_expected},
              {"not_judged", or_null(judge.first_doubt())},
              {"notes", notes},
              {"elapsed_s", to_seconds(history.elapsed)},
              {"wall_s", nullptr},
              {"recovery_s", seconds_or_null(judge.recovery)},
              {"peak_connections", history.peak_connections},
              {"checks", checks},
              {"workloads", workload_statistics(scenario, history)},
              {"faults", fault_records(scenario, history, impacts)},
              {"longest_stall_s", to_seconds(longest_stall)}};
  if (scenario.source.find("postpone")) result["postponed_s"] = to_seconds(scenario.postponed);
  if (judge.has_escaped) result["escaped"] = true;
  if (history.ending() == "interrupted") result["interrupted"] = true;
  if (scenario.pools.front().is_program()) {
    const auto& exit = history.driver_exit;
    result["exit"] =
        exit ? Json{{"status", or_null(exit->status)}, {"how", exit->how}, {"at_s", to_seconds(exit->at)}}
             : Json();
    if (exit && exit->signal) result["exit"]["signal"] = *exit->signal;
    result["waits"] = longest_waits(history);
    for (const TestSpan& test : history.tests) {
      result["tests"].push_back({{"name", test.name},
                                 {"start_s", to_seconds(test.start)},
                                 {"end_s", to_seconds(test.end.value_or(history.elapsed))}});
    }
  }
  if (!history.on_hang.is_null()) result["on_hang"] = history.on_hang;
  result.update(environment);
  return result;
}

Needs needs_of(const Scenario& scenario) {
  Needs needs;
  for (const CheckSpec& spec : scenario.checks) make_check(spec, scenario)->add_needs(needs);
  // A request that writes has succeeded only if its write is there.
  needs.audit_writes = needs.audit_writes || can_verify_writes(scenario);
  return needs;
}

}  // namespace poolchaos
