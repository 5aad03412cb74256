#include "harness/experiments/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/base/time.hpp"
#include "harness/experiments/ranking.hpp"
#include "harness/host/stored_runs.hpp"

namespace poolchaos {
namespace {

int badness(const std::string& verdict) {
  return verdict == "fail" ? 2 : verdict == "unknown" ? 1 : 0;
}

Contest contest_of(const RunReport& report) {
  Contest contest{report.scenario, "mariadb", report.result.at("clock"), report.inputs};
  nlohmann::json& content = contest.content;
  for (const char* key : {"name", "description", "seed", "clock", "pools", "expect_fail", "portable", "turn"})
    content.erase(key);
  std::erase_if(content.at("checks").get_ref<nlohmann::json::array_t&>(),
                [](const auto& check) { return check.contains("pools"); });
  if (!content.contains("servers")) content["servers"]["a"] = nlohmann::json::object();
  for (auto& server : content.at("servers")) {
    contest.engine = server.value("engine", contest.engine);
    server.erase("engine");
  }
  return contest;
}

/// Empty if the two can be compared.
std::string difference(const Contest& one, const Contest& other) {
  Names parts;
  if (one.engine != other.engine)
    parts.push_back(fmt::format("engine ({} and {})", one.engine, other.engine));
  if (one.clock != other.clock) parts.push_back(fmt::format("clock ({} and {})", one.clock, other.clock));
  for (const auto& change : nlohmann::json::diff(one.content, other.content)) {
    const std::string path = change.at("path");
    const std::string key = fmt::format("\"{}\"", path.substr(1, path.find('/', 1) - 1));
    if (!contains(parts, key)) parts.push_back(key);
  }
  return join(parts);
}

void add_run(const RunReport& report, Contender& contender) {
  const Json& result = report.result;
  if (contender.runs.empty() || badness(result.at("verdict")) > badness(contender.verdict))
    contender.verdict = result.at("verdict");
  contender.runs.push_back(&report);
  contender.not_judged = member<std::string>(result, "not_judged").value_or(contender.not_judged);
  for (const auto& [name, check] : named_checks(result)) {
    const std::string verdict = check->at("verdict");
    std::string& worst = contender.checks.try_emplace(name, verdict).first->second;
    if (worst != verdict && !contains(contender.flaky, name)) contender.flaky.push_back(name);
    if (badness(verdict) > badness(worst)) worst = verdict;
  }
  double longest = 0;
  long long errors = 0;
  long long hung = 0;
  for (const Json& workload : result.at("workloads")) {
    longest = std::max(longest, member<double>(workload, "max_s").value_or(0));
    errors += value_as<long long>(workload.at("errors"));
    hung += value_as<long long>(workload.at("hung")) - member<long long>(workload, "cut_off").value_or(0);
  }
  const auto add_figure = [](std::vector<double>& figures, double figure) {
    figures.insert(std::ranges::upper_bound(figures, figure), figure);
  };
  add_figure(contender.longest_s, longest);
  if (const auto recovery = member<double>(result, "recovery_s")) add_figure(contender.recovery_s, *recovery);
  if (result.contains("escaped")) {
    ++contender.escapes;
    add_figure(contender.recovery_s, 0);
  }
  add_figure(contender.failed_calls, static_cast<double>(errors + hung));
  contender.errors = std::max(contender.errors, errors);
  contender.hung = std::max(contender.hung, hung);
  contender.peak_connections =
      std::max(contender.peak_connections, value_as<long long>(result.at("peak_connections")));
}

void find_differing_settings(Contest& contest) {
  std::map<std::string, Names> rows;
  for (size_t column = 0; column < contest.contenders.size(); ++column) {
    for (const auto& [name, value] : contest.contenders[column].runs.front()->pool_settings())
      rows.try_emplace(name, contest.contenders.size()).first->second[column] = value;
  }
  for (const auto& [name, values] : rows) {
    if (std::set(values.begin(), values.end()).size() > 1) contest.settings.emplace_back(name, values);
  }
}

void compare_figure(const std::string& who, const char* what, const std::vector<double>& before,
                    const std::vector<double>& after, Names& regressions) {
  if (before.empty()) return;
  if (after.empty()) return regressions.push_back(fmt::format("{}: there is no {} any more", who, what));
  if (is_clearly_longer(median(after), median(before))) {
    regressions.push_back(fmt::format("{}: the {} went from {} to {}", who, what,
                                      describe(from_seconds(median(before))),
                                      describe(from_seconds(median(after)))));
  }
}

void compare_contender(const std::string& who, const Contender& before, const Contender& after,
                       Names& regressions) {
  if (!after.not_judged.empty())
    return regressions.push_back(fmt::format("{}: a run could not be judged: {}", who, after.not_judged));
  for (const auto& [name, verdict] : after.checks) {
    if (before.checks.contains(name) && badness(verdict) > badness(before.checks.at(name))) {
      regressions.push_back(
          fmt::format("{}: {} went from {} to {}", who, name, before.checks.at(name), verdict));
    } else if (!before.checks.contains(name) && badness(verdict) > badness(before.verdict)) {
      regressions.push_back(fmt::format("{}: the new check {} is {}", who, name, verdict));
    }
  }
  if (!before.not_judged.empty()) return;
  compare_figure(who, "longest call", before.longest_s, after.longest_s, regressions);
  compare_figure(who, "recovery", before.recovery_s, after.recovery_s, regressions);
}

}  // namespace

std::vector<RunReport> load_folders(const Names& folders, bool tell_apart) {
  std::vector<RunReport> reports;
  Names origins;
  std::map<std::string, std::string> first_origin;
  std::set<std::string> ambiguous;
  for (const std::string& folder : folders) {
    for (const Path& run : find_runs(folder)) {
      const RunReport& report = reports.emplace_back(load_run(run));
      origins.push_back(folder);
      if (first_origin.try_emplace(report.title(), folder).first->second != folder)
        ambiguous.insert(report.pool);
    }
  }
  for (size_t i = 0; i < reports.size(); ++i) {
    if (tell_apart && ambiguous.contains(reports[i].pool))
      reports[i].pool += fmt::format(" ({})", origins[i]);
  }
  return reports;
}

Comparison compare_runs(const std::vector<RunReport>& reports) {
  Comparison comparison;
  for (const RunReport& report : reports) {
    if (report.result.is_null()) continue;
    Contest own = contest_of(report);
    auto contest = std::ranges::find_if(comparison.contests, [&](const Contest& each) {
      return each.scenario == own.scenario && difference(each, own).empty();
    });
    if (contest == comparison.contests.end()) {
      if (const auto namesake = std::ranges::find(comparison.contests, own.scenario, &Contest::scenario);
          namesake != comparison.contests.end()) {
        comparison.notes.push_back(
            fmt::format("runs of {} differ in {}, and are not compared with each other", own.scenario,
                        difference(*namesake, own)));
      }
      contest = comparison.contests.insert(contest, std::move(own));
    }
    auto contender = std::ranges::find(contest->contenders, report.pool, &Contender::pool);
    add_run(report, contender != contest->contenders.end()
                        ? *contender
                        : contest->contenders.emplace_back(Contender{report.pool}));
  }
  for (Contest& contest : comparison.contests) find_differing_settings(contest);
  comparison.ranking = rank_pools(comparison.contests);
  return comparison;
}

void find_regressions(const Comparison& baseline, Comparison& current) {
  current.has_baseline = true;
  for (const Contest& old_contest : baseline.contests) {
    for (const Contender& before : old_contest.contenders) {
      const std::string who = fmt::format("{} / {}", old_contest.scenario, before.pool);
      std::optional<std::string> least_difference;
      for (const Contest& contest : current.contests) {
        const auto after = std::ranges::find(contest.contenders, before.pool, &Contender::pool);
        if (contest.scenario != old_contest.scenario || after == contest.contenders.end() ||
            least_difference == "")
          continue;
        least_difference = difference(old_contest, contest);
        if (least_difference->empty()) compare_contender(who, before, *after, current.regressions);
      }
      if (!least_difference) {
        current.regressions.push_back(who + ": the run is missing");
      } else if (!least_difference->empty()) {
        current.notes.push_back(fmt::format("{} differs from the baseline in {}, and is not compared with it",
                                            who, *least_difference));
        current.baseline_is_whole = false;
      }
    }
  }
}

}  // namespace poolchaos
