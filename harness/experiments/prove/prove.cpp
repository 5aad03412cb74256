#include "harness/experiments/prove/prove.hpp"

#include <algorithm>

#include "harness/experiments/prove/causes.hpp"
#include "harness/experiments/prove/fix_finder.hpp"
#include "harness/host/run_folder.hpp"
#include "harness/host/stored_runs.hpp"
#include "harness/os/interrupt.hpp"

namespace poolchaos {
namespace {

class Proof {
 public:
  Proof(const Failure& failure, Trials& trials)
      : failure_(failure),
        trials_(trials),
        meter_(failure.scenario(), trials),
        examiner_(failure, trials, meter_),
        result_(failure.report().result) {}

  /// The run's result, with what was found.
  Json make() {
    result_["proof"] = {{"outcome", "not_repeated"}};
    if (examiner_.failure_repeats()) {
      remedies_ = remedies_for(failure_, examiner_.longest_healthy_call());
      cure_ = find_cure(remedies_, examiner_, trials_.jobs());
      result_["proof"]["outcome"] = cure_ && cure_->harm.empty() ? "fixed" : "no_fix";
      const Json fixed_pool = cure_ ? applied(cure_->fix, failure_.pool()) : Json();
      for (const size_t check : failure_.failed())
        result_["checks"][check].update(
            find_causes(failure_, check, fixed_pool, runs_to_rule_out(examiner_.frequency()), trials_));
    }
    result_["proof"]["repeats"] = examiner_.repeats();
    const Frequency before = examiner_.failures_seen();
    result_["proof"]["before"] = {{"failed", before.failed}, {"runs", before.runs}};
    if (cure_) keep(*cure_);
    for (const size_t position : failure_.failed()) {
      Json& check = result_["checks"][position];
      check.emplace("causes", Json::array());
      check["remedies"] = remedies_of(check);
    }
    result_["proof"]["runs"] = trials_.count();
    return result_;
  }

 private:
  /// It has its secrets hidden.
  const Json& stored_pool() const { return failure_.report().inputs.at("pools").front(); }

  void keep(const Cure& cure) {
    const bool is_a_fix = cure.harm.empty();
    Json& proof = is_a_fix ? result_["proof"] : result_["proof"]["trade_off"];
    proof["after"] = {{"failed", 0}, {"runs", examiner_.passes_of(cure.fix)}};
    proof["costs"] = meter_.costs_of(applied(cure.fix, failure_.pool()));
    for (const Remedy& remedy : cure.fix) {
      if (!remedy.caveat.empty()) proof["caveats"].push_back(remedy.caveat);
    }
    Json pool = applied(cure.fix, stored_pool());
    // Under its old name, a run of it would replace this very folder.
    pool["name"] = failure_.report().pool + (is_a_fix ? "-fixed" : "-trade-off");
    pool.erase("description");
    write_whole(failure_.report().folder / (is_a_fix ? kFixedPoolFile : kTradeOffPoolFile),
                to_text(pool, 2) + "\n");
  }

  Json entry_for(const Fix& fix, const std::string& status) const {
    return {{"status", status},
            {"changes", named_changes(failure_.descriptor(), stored_pool(), applied(fix, stored_pool()))}};
  }

  Json remedies_of(const Json& check) const {
    Json entries = Json::array();
    const auto add = [&](const Json& entry) {
      const auto is_the_same = [&](const Json& other) { return other.at("changes") == entry.at("changes"); };
      if (std::none_of(entries.begin(), entries.end(), is_the_same)) entries.push_back(entry);
    };
    for (const char* status : {"proved", "trade_off", "refuted", "untried"}) {
      for (const Examination& each : examiner_.record()) {
        // A larger fix may have held before it was shrunk.
        if (each.status != status || (each.passes > 0 && (!cure_ || each.fix != cure_->fix))) continue;
        Json entry = entry_for(each.fix, status);
        if (!each.why.empty()) entry["why"] = each.why;
        if (!each.run.empty()) entry["run"] = each.run.lexically_relative(failure_.report().folder);
        add(entry);
      }
    }
    for (const Remedy& remedy : remedies_) add(entry_for({remedy}, "untried"));
    // What no pool file can express.
    for (const Json& finding : check.value("findings", Json())) {
      const auto expresses_it = [&](const Remedy& remedy) {
        return finding.contains("role") && finding.at("role") == remedy.role;
      };
      if (finding.contains("words") && std::ranges::none_of(remedies_, expresses_it))
        entries.push_back(
            {{"status", "untried"}, {"changes", Json::array()}, {"words", finding.at("words")}});
    }
    return entries;
  }

  const Failure& failure_;
  Trials& trials_;
  CostMeter meter_;
  Examiner examiner_;
  Json result_;
  std::vector<Remedy> remedies_;
  std::optional<Cure> cure_;
};

}  // namespace

void prove(const PlannedRun& run, TrialOptions options, const std::function<void(size_t)>& on_batch,
           RunReport& report) {
  const Fd lock = lock_run_folder(report.folder);
  options.secrets = run.secrets;
  options.lab.pcap = false;
  Trials trials(report.folder / kExperimentsFolder, options, on_batch);
  try {
    report.result = without_advice(Proof(Failure(*run.scenario, report), trials).make());
    write_whole(report.folder / "result.json", to_text(report.result, 2) + "\n");
    load_proof(report);
  } catch (const Interrupted& interrupted) {
    report.interrupted_by = interrupted.signal;
  }
}

}  // namespace poolchaos
