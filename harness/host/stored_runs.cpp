#include "harness/host/stored_runs.hpp"

#include <set>

#include "harness/base/error.hpp"
#include "harness/history/history.hpp"
#include "harness/host/run_folder.hpp"
#include "harness/judge/judge.hpp"

namespace poolchaos {
namespace {

bool holds_run(const Path& folder) {
  return exists(folder / "pool.json") && (exists(folder / "history.jsonl") || exists(folder / "result.json"));
}

/// `displaced` gets the earlier runs of folders whose last run left nothing.
void collect_runs(const Path& folder, std::vector<Path>& runs, std::vector<Path>& displaced) {
  if (holds_run(folder)) return runs.push_back(folder);
  if (holds_run(folder / kEarlierFolder)) displaced.push_back(folder / kEarlierFolder);
  for (const Path& entry : std::set<Path>(std::filesystem::directory_iterator(folder), {})) {
    if (is_directory(symlink_status(entry)) && !holds_earlier_run(entry))
      collect_runs(entry, runs, displaced);
  }
}

/// Null if there is no such file.
Json read_stored(const Path& file) {
  if (!exists(file)) return {};
  Json value = Json::parse(read_file(file), nullptr, false);
  if (!value.is_object())
    throw Error(
        "{}: this is not JSON as poolchaos wrote it; `poolchaos report` makes it again once it is removed",
        file.string());
  if (value.value("version", Json()) != 1)
    throw Error("{}: this poolchaos reads version 1, and the file is of another", file.string());
  return value;
}

RunReport begin_report(const Path& folder) {
  const Node inputs(Document::load(folder / "scenario.json"));
  if (inputs.at("pools").members().size() != 1) inputs.at("pools").fail("a stored run has one pool");
  Json resolved = inputs.json();
  resolved.erase("params");
  return {.scenario = inputs.at("name").text(),
          .pool = inputs.at("pools").members().front().first,
          .folder = folder,
          .inputs = resolved};
}

/// The experiments are not made again, so what they showed stands as long as the verdicts do.
void keep_proof(const Json& earlier, RunReport& report) {
  if (!earlier.contains("proof")) return;
  Json proved = without_advice(report.result);
  const Json checks = earlier.value("checks", Json::array());
  if (checks.size() != proved.at("checks").size()) return;
  for (size_t i = 0; i < checks.size(); ++i) {
    Json& check = proved["checks"][i];
    if (checks[i].value("message", "") != check.value("message", "")) return;
    for (const char* key : {"causes", "undecided_causes", "remedies"}) {
      if (checks[i].contains(key)) check[key] = checks[i].at(key);
    }
  }
  proved["proof"] = earlier.at("proof");
  report.result = proved;
}

}  // namespace

StoredRuns find_stored_runs(const Path& folder) {
  if (!is_directory(folder)) throw Error("{}: no such folder", folder.string());
  StoredRuns found;
  collect_runs(folder, found.latest, found.displaced);
  if (found.latest.empty() && found.displaced.empty())
    throw Error("{}: there is no run in this folder", folder.string());
  return found;
}

std::vector<Path> find_runs(const Path& folder) {
  const StoredRuns found = find_stored_runs(folder);
  if (found.latest.empty()) {
    throw Error("{}: the last run here left no result; the one before it is in {}", folder.string(),
                found.displaced.front().string());
  }
  return found.latest;
}

RunReport load_run(const Path& folder) {
  RunReport report = begin_report(folder);
  report.result = read_stored(folder / "result.json");
  if (const Json timeline = read_stored(folder / "timeline.json"); !timeline.is_null())
    report.timeline = to_text(timeline);
  if (report.result.is_null()) {
    report.why_skipped = "it has no result";
  } else {
    for (const char* key : {"clock", "verdict", "as_expected", "checks", "workloads", "peak_connections"}) {
      if (!report.result.contains(key))
        throw Error("{}: \"{}\" is missing", (folder / "result.json").string(), key);
    }
    report.repeat = report.result.value("repeat", 0);
    load_proof(report);
  }
  return report;
}

std::vector<RunReport> load_experiments(const Path& folder) {
  std::vector<RunReport> runs;
  for (size_t number = 1; exists(folder / kExperimentsFolder / std::to_string(number)); ++number) {
    const Path run = folder / kExperimentsFolder / std::to_string(number);
    if (exists(run / "result.json")) runs.push_back(load_run(run));
  }
  return runs;
}

void load_proof(RunReport& report) {
  if (!report.result.contains("proof")) return;
  report.experiments = load_experiments(report.folder);
  if (exists(report.folder / kFixedPoolFile)) report.fixed_pool = read_file(report.folder / kFixedPoolFile);
}

RunReport judge_again(const Path& folder) {
  RunReport report = begin_report(folder);
  const Fd lock = lock_run_folder(folder);
  const Json earlier = exists(folder / "result.json")
                           ? Json::parse(read_file(folder / "result.json"), nullptr, false)
                           : Json();
  const History history = load_history(folder / "history.jsonl");
  if (!history.start.is_null()) report.repeat = history.start.value("repeat", 0);
  conclude_run(read_resolved(report.inputs, folder / "scenario.json"), history,
               earlier.is_object() ? earlier : Json::object(), report);
  load_proof(report);
  return report;
}

void conclude_run(const Scenario& scenario, const History& history, const Json& known, RunReport& report) {
  const std::string reason = history.ending();
  // A call may have failed for certain before the scenario turned out not to apply.
  if (reason == "skipped" &&
      (history.calls.size() == 0 || judge_run(scenario, history).at("verdict") != "fail")) {
    report.why_skipped = history.end.at("message");
    return;
  }
  if (reason == "error") {
    report.error = history.end.at("message");
    if (history.end.contains("log"))
      report.error += end_of_log(report.folder / Path(history.end.at("log")).filename());
  }
  report.result = judge_run(scenario, history);
  report.result["wall_s"] = known.value("wall_s", Json());
  keep_proof(known, report);
  report.timeline = to_text(timeline_data(scenario, history, report.result));
  write_whole(report.folder / "timeline.json", report.timeline + "\n");
  write_whole(report.folder / "result.json", to_text(report.result, 2) + "\n");
}

}  // namespace poolchaos
