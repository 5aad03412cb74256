#include "harness/experiments/search/search.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/experiments/search/findings.hpp"
#include "harness/experiments/search/generator.hpp"
#include "harness/experiments/search/shrinking.hpp"
#include "harness/experiments/search/symptoms.hpp"
#include "harness/host/run_folder.hpp"
#include "harness/host/stored_runs.hpp"
#include "harness/os/interrupt.hpp"
#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {
namespace {

/// Jobs stand idle at the end of a batch, so batches grow as there is less to learn from each.
constexpr size_t kLeastBatchForEachJob = 4;
constexpr size_t kMostBatchForEachJob = 16;
constexpr int kRepeats = 5;
/// About what shrinking and repeating a finding take.
constexpr long long kRunsForAFinding = 20;

struct Found {
  TestCase test_case;
  /// Its part of the summary.
  SearchFinding entry;
};

class Search {
 public:
  Search(const SearchRequest& request, const SearchProgress& progress)
      : request_(request),
        progress_(progress),
        kept_(request.out / "search.runs"),
        target_{request.pool.file, request.pool.name, request.engine,
                request.budgets,   request.app,       request.dependency},
        trials_(kept_ / "trials.run", request.options),
        summary_{target_.name, target_.engine, target_.budgets, request.seed} {}

  SearchResult make() {
    SearchResult result;
    claim_folder_of_runs(kept_);
    claim_findings(request_.out);
    remove_all(kept_ / "trials.run");
    calibrate();
    try {
      explore();
      for (Found& found : found_) {
        progress_.on_shrinking(found.entry);
        shrink(found);
        repeat(found);
      }
    } catch (const Interrupted& interrupted) {
      result.interrupted_by = interrupted.signal;
    }
    trials_.discard();
    result.summary = summary();
    for (const Path& folder : find_runs(kept_)) result.reports.push_back(load_run(folder));
    return result;
  }

 private:
  /// A pool that cannot do healthy work would fail everything, and for no reason worth finding.
  void calibrate() {
    Json scenario =
        scenario_of({.works = {{"healthy", Json::array({"write"})}}, .has_probes = false}, target_);
    scenario.update({{"name", "healthy"}, {"checks", {{{"kind", "succeeds"}}}}});
    const RunReport& run = trials_.of(scenario);
    if (!run.error.empty()) throw Error("{}", run.error);
    if (const std::string why = why_not_passed(run); !why.empty())
      throw Error("{}: this pool does not work even with no fault: {}", request_.pool.where, why);
    target_.learn_from(run);
    set_earlier_findings_aside(request_.out);
    for (const auto& entry : std::filesystem::directory_iterator(kept_)) {
      if (entry.path().extension() != ".run") remove_all(entry);
    }
    rename(run.folder, kept_ / "healthy");
    make_directories(request_.out / "findings");
    write_summary(request_.out, summary());
    began_drawing_ = now();
  }

  bool is_out_of_time() const { return request_.time && now() - began_ >= *request_.time; }

  size_t next_batch() const {
    const size_t made = summary_.runs;
    const size_t jobs = request_.options.jobs;
    const size_t most = std::clamp(made / 8, jobs * kLeastBatchForEachJob, jobs * kMostBatchForEachJob);
    if (!request_.time)
      return std::min(most, (request_.runs + request_.shards - request_.shard) / request_.shards - made);
    if (made == 0) return jobs;
    const Duration a_run = (now() - began_drawing_) / static_cast<long long>(made) + 1ms;
    const long long left =
        (*request_.time - (now() - began_)) / a_run - kRunsForAFinding * std::ssize(found_);
    return std::clamp<long long>(left, 0, static_cast<long long>(most));
  }

  void explore() {
    std::seed_seq seed{request_.seed, request_.seed >> 32, static_cast<long long>(request_.shard)};
    Generator generator(target_, seed, request_.is_guided);
    while (const size_t count = next_batch()) {
      std::vector<TestCase> test_cases;
      std::vector<Json> scenarios;
      while (test_cases.size() < count) {
        const bool goes_on = request_.is_guided && !promising_.empty() && generator.below(3) == 0;
        test_cases.push_back(goes_on ? generator.near(promising_[generator.below(promising_.size())])
                                     : generator.fresh());
        scenarios.push_back(scenario_of(test_cases.back(), target_));
      }
      const auto take_in_all = [&] {
        for (size_t i = 0; i < count; ++i) {
          if (trials_.has_made(scenarios[i])) take_in(test_cases[i], trials_.of(scenarios[i]));
        }
        write_summary(request_.out, summary());
      };
      try {
        trials_.make(scenarios);
      } catch (const Interrupted&) {
        take_in_all();
        throw;
      }
      take_in_all();
      progress_.on_drawn(summary());
      trials_.discard();
    }
  }

  void take_in(const TestCase& test_case, const RunReport& run) {
    ++summary_.runs;
    if (!run.was_judged()) {
      ++summary_.unjudged[run.error.empty() && run.result ? *run.result->not_judged : why_not_passed(run)];
      return;
    }
    for (const FaultResult& fault : run.result->faults) {
      ++summary_.faults[fault.kind].drawn;
      if (fault.hit == true) ++summary_.faults[fault.kind].hit;
    }
    count_work(test_case);
    const size_t known = behaviours_.size();
    behaviours_.merge(behaviours_in(run, target_.budgets));
    summary_.behaviours = behaviours_.size();
    const auto symptom = symptom_of(run, target_.budgets);
    // What lies near a failure would mostly fail the same way.
    if (!symptom && behaviours_.size() > known) promising_.push_back(test_case);
    if (!symptom) return;
    const auto same =
        std::ranges::find(found_, symptom->cause, [](const Found& each) { return each.entry.name; });
    if (same != found_.end()) {
      ++same->entry.seen;
      return;
    }
    found_.push_back({test_case, {symptom->cause, symptom->check.kind, summary_.runs}});
    keep(found_.back(), run);
    progress_.on_found(found_.back().entry);
  }

  void count_work(const TestCase& test_case) {
    const auto repeating =
        std::ranges::find_if(test_case.works, [](const Work& work) { return work.every.has_value(); });
    ++summary_.work[repeating == test_case.works.end() ? "idle"
                    : repeating->workers > 1           ? "bursty"
                                                       : "steady"];
    if (std::ranges::any_of(test_case.works,
                            [](const Work& work) { return work.steps[0].contains("transaction"); }))
      ++summary_.work["transactional"];
  }

  Json scenario_for(const Found& found, const TestCase& test_case) const {
    Json scenario = scenario_of(test_case, target_, found.entry.check);
    scenario["name"] = found.entry.name;
    return scenario;
  }

  bool fails_alike(const Found& found, const TestCase& test_case) {
    const auto symptom = symptom_of(trials_.of(scenario_for(found, test_case)), target_.budgets);
    return symptom && symptom->cause == found.entry.name;
  }

  void make_all(const Found& found, const std::vector<TestCase>& test_cases) {
    std::vector<Json> scenarios;
    scenarios.reserve(test_cases.size());
    for (const TestCase& test_case : test_cases) scenarios.push_back(scenario_for(found, test_case));
    trials_.make(scenarios);
  }

  void shrink(Found& found) {
    shrunk(found.test_case, request_.options.jobs,
           [&](const std::vector<TestCase>& test_cases) -> std::optional<size_t> {
             if (is_out_of_time()) return std::nullopt;
             make_all(found, test_cases);
             for (size_t i = 0; i < test_cases.size(); ++i) {
               if (!fails_alike(found, test_cases[i])) continue;
               found.test_case = test_cases[i];
               keep(found, trials_.of(scenario_for(found, test_cases[i])));
               return i;
             }
             return std::nullopt;
           });
    found.entry.shrunk = !is_out_of_time();
    trials_.discard();
  }

  void repeat(Found& found) {
    if (is_out_of_time()) return;
    std::vector<TestCase> test_cases(kRepeats, found.test_case);
    for (int i = 0; i < kRepeats; ++i) test_cases[i].seed += i;
    make_all(found, test_cases);
    std::erase_if(test_cases, [&](const TestCase& test_case) { return !fails_alike(found, test_case); });
    found.entry.repeated = std::ssize(test_cases);
    found.entry.repeats = kRepeats;
    if (!test_cases.empty()) {
      found.test_case = test_cases.front();
      keep(found, trials_.of(scenario_for(found, found.test_case)));
    }
    write_summary(request_.out, summary());
    trials_.discard();
  }

  /// Stores the finding as it stands, with the run that shows it.
  void keep(Found& found, const RunReport& run) {
    const CheckResult check = symptom_of(run, target_.budgets)->check;
    found.entry.message = check.message;
    found.entry.diagnosis = check.diagnosis.text;
    found.entry.faults = found.test_case.faults.size();
    found.entry.calls = run.result->calls();
    Json scenario = scenario_for(found, found.test_case);
    // A description is read for parameters.
    scenario["description"] = replaced(kFindingMark + check.diagnosis.text, "${", "$ {");
    const std::string name = found.entry.name;
    write_whole(finding_file(request_.out, name), to_text(Secrets(scenario).hide_in(scenario), 2) + "\n");
    remove_all(kept_ / name);
    copy(run.folder, kept_ / name);
    write_summary(request_.out, summary());
  }

  SearchSummary summary() const {
    SearchSummary summary = summary_;
    for (const Found& found : found_) summary.findings.push_back(found.entry);
    return summary;
  }

  const SearchRequest& request_;
  const SearchProgress& progress_;
  Path kept_;
  Target target_;
  Trials trials_;
  SearchSummary summary_;
  std::set<std::string> behaviours_;
  /// Those that showed behaviour not seen before.
  std::vector<TestCase> promising_;
  std::vector<Found> found_;
  Instant began_ = now();
  Instant began_drawing_ = began_;
};

}  // namespace

SearchResult search(const SearchRequest& request, const SearchProgress& progress) {
  require_writable_folder(request.out / "search.runs");
  const FolderLock lock(request.out / "search.runs");
  return Search(request, progress).make();
}

}  // namespace poolchaos
