#include "harness/experiments/service_audit/service_findings.hpp"

#include "harness/history/history.hpp"

namespace poolchaos {
namespace {

void add_once(Names& names, const std::string& name) {
  if (!name.empty() && !contains(names, name)) names.push_back(name);
}

/// Each once. Among equals the earlier one comes first.
template <typename Item>
std::vector<Item> by_frequency(const std::vector<Item>& all) {
  std::vector<Item> distinct;
  for (const Item& each : all) {
    if (std::ranges::count(distinct, each) == 0) distinct.push_back(each);
  }
  std::ranges::stable_sort(distinct, std::greater(),
                           [&](const Item& each) { return std::ranges::count(all, each); });
  return distinct;
}

/// A short app file's requests have the names of their steps.
std::string request_of(const Call& call) {
  return !call.request.empty() || call.operations.empty() ? call.request.text()
                                                          : call.operations.back().step.text();
}

const CheckResult* failed_check(const Result& result, const std::string& kind) {
  const auto found = std::ranges::find_if(result.checks, [&](const CheckResult& each) {
    return each.kind == kind && each.verdict == Verdict::fail;
  });
  return found == result.checks.end() ? nullptr : &*found;
}

/// Only a check that failed can say that a request hangs or stays down.
std::map<std::string, Outcome> outcomes_in(const Result& result, const History& history,
                                           Duration hang_budget) {
  const CheckResult* bounded = failed_check(result, "bounded");
  const CheckResult* recovers = failed_check(result, "recovers");
  std::map<std::string, Outcome> outcomes;
  std::map<std::string, bool> last_one_failed;
  const auto note = [&](const Call& call, Outcome outcome) {
    outcomes[request_of(call)] = std::max(outcomes[request_of(call)], outcome);
  };
  for (const Call& call : history.calls.all()) {
    note(call, call.error != nullptr ? Outcome::errors : Outcome::fine);
    if (bounded != nullptr && history.duration_of(call) > hang_budget) note(call, Outcome::hangs);
    if (recovers != nullptr && recovers->call == call.id) note(call, Outcome::stays_down);
    if (call.end) last_one_failed[request_of(call)] = call.error != nullptr;
  }
  for (const auto& [request, has_failed] : last_one_failed) {
    if (has_failed && recovers != nullptr)
      outcomes[request] = std::max(outcomes[request], Outcome::stays_down);
  }
  return outcomes;
}

class ServiceExaminer {
 public:
  ServiceExaminer(Duration hang_budget, const SourceTree& code) : hang_budget_(hang_budget), code_(code) {}

  void add(const RunReport& run) {
    const Result& result = *run.result;
    const History history = load_history(run.folder / "history.jsonl");
    const Json uses = history.start.value("uses", Json::object());
    for (const auto& [request, dependencies] : uses.items()) {
      audit_.uses.try_emplace(request);
      for (const std::string name : dependencies) add_once(audit_.uses[request], name);
    }
    const Exposure& row =
        audit_.exposures.emplace_back(Exposure{history.start.value("dependency", run.pool), run.scenario,
                                               outcomes_in(result, history, hang_budget_)});
    if (result.faults.size() == 1 && result.faults.front().kind == "crash" &&
        result.faults.front().hit == true)
      refusals_.push_back(row);
    // A service that is still hung has not recovered for that very reason.
    const CheckResult* hang = failed_check(result, "bounded");
    for (const CheckResult& check : result.checks) {
      if (check.verdict != Verdict::fail) continue;
      const Call* call = check.call ? &history.calls.with_id(*check.call) : nullptr;
      const bool is_of_the_hang = hang != nullptr && check.kind == "recovers" && call != nullptr &&
                                  (call->error == nullptr ||
                                   history.calls.any_during(call->start, call->start, [&](const Call& other) {
                                     return history.duration_of(other) > hang_budget_;
                                   }));
      ServiceFinding& finding = finding_for(is_of_the_hang ? *hang : check, row);
      finding.is_known = finding.is_known && check.standing() != Standing::unexpected;
      if (call != nullptr) add_once(finding.requests, request_of(*call));
      for (const auto& [request, outcome] : row.outcomes) {
        const bool is_bystander = outcome > Outcome::fine && !reaches(request, row.dependency);
        if (check.kind == "bounded" ? outcome == Outcome::hangs || is_bystander
                                    : check.kind == "recovers" && outcome == Outcome::stays_down)
          add_once(finding.requests, request);
      }
      if (&check == hang) add_stacks(history.stacks, finding);
    }
  }

  ServiceAudit conclude() {
    for (Names& dependencies : audit_.uses | std::views::values) std::ranges::sort(dependencies);
    for (ServiceFinding& finding : audit_.findings) {
      finding.lines = by_frequency(finding.lines);
      finding.pool_lines = by_frequency(finding.pool_lines);
      finding.statements = by_frequency(finding.statements);
      std::ranges::sort(finding.requests);
      for (const std::string& request : finding.requests) {
        const auto does_without_it = [&](const Exposure& row) {
          return row.dependency == finding.dependency && row.outcomes.contains(request) &&
                 row.outcomes.at(request) == Outcome::fine;
        };
        if (!reaches(request, finding.dependency)) {
          finding.bystanders.push_back(request);
        } else if (finding.kind == "bounded" && std::ranges::any_of(refusals_, does_without_it)) {
          finding.optional_for.push_back(request);
        }
      }
    }
    std::ranges::stable_partition(audit_.findings,
                                  [](const ServiceFinding& each) { return each.kind == "bounded"; });
    return audit_;
  }

 private:
  /// True too where that is not known.
  bool reaches(const std::string& request, const std::string& dependency) const {
    return !audit_.uses.contains(request) || contains(audit_.uses.at(request), dependency);
  }

  /// All hangs on a dependency come of a wait for it with no deadline. Other failures each have their own
  /// cause.
  ServiceFinding& finding_for(const CheckResult& check, const Exposure& row) {
    const auto found = std::ranges::find_if(audit_.findings, [&](const ServiceFinding& each) {
      return each.dependency == row.dependency && each.check == check.name &&
             (check.kind == "bounded" || each.scenarios.front() == row.scenario);
    });
    ServiceFinding& finding =
        found != audit_.findings.end()
            ? *found
            : audit_.findings.emplace_back(ServiceFinding{
                  row.dependency, check.name, check.kind, {}, check.message, check.diagnosis.text});
    add_once(finding.scenarios, row.scenario);
    return finding;
  }

  void add_stacks(const std::vector<Stack>& stacks, ServiceFinding& finding) const {
    for (const Stack& stack : stacks) {
      const auto own_file = [&](const Frame& each) {
        return each.line == 0 ? Path() : code_.file_of(stack.runtime, each.function, each.file);
      };
      const auto own =
          std::ranges::find_if(stack.frames, [&](const Frame& each) { return !own_file(each).empty(); });
      if (own != stack.frames.end())
        (stack.is_for_a_pool ? finding.pool_lines : finding.lines).push_back({own_file(*own), own->line});
      if (!stack.statement.empty()) finding.statements.push_back(stack.statement);
    }
  }

  Duration hang_budget_;
  const SourceTree& code_;
  ServiceAudit audit_;
  /// The runs in which a dependency did nothing but refuse connections.
  std::vector<Exposure> refusals_;
};

}  // namespace

ServiceAudit examine_service(const std::vector<RunReport>& runs, Duration hang_budget,
                             const SourceTree& code) {
  ServiceExaminer examiner(hang_budget, code);
  for (const RunReport& run : runs) {
    if (run.has_verdicts() && (run.result->verdict != Verdict::unknown || run.any_check(Verdict::fail)))
      examiner.add(run);
  }
  return examiner.conclude();
}

Json as_known_failures(const std::vector<RunReport>& runs) {
  Json known = Json::object();
  for (const RunReport& run : runs) {
    for (const CheckResult& check : run.checks_that(Verdict::fail))
      known[run.scenario][run.pool].push_back(check.name);
  }
  return {{"version", 1}, {"expect_fail", known}};
}

}  // namespace poolchaos
