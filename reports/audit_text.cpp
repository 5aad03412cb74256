#include "reports/audit_text.hpp"

#include <fmt/format.h>

#include "harness/base/time.hpp"
#include "reports/summary.hpp"

namespace poolchaos {
namespace {

/// The result's longest call, in seconds, and whether that was still hung at the end.
std::pair<double, bool> longest_call(const Json& result) {
  std::pair longest(0.0, false);
  for (const Json& workload : result.at("workloads")) {
    const Json& slowest = workload.at("slowest");
    if (!slowest.is_null())
      longest = std::max(longest, {slowest.at("duration_s"), slowest.at("outcome") == "hung"});
  }
  return longest;
}

/// What follows a figure, by the verdict of the check on it; none if there is no such check.
std::optional<std::string> audit_mark(const Json& result, const char* kind) {
  for (const Json& check : result.at("checks")) {
    if (check.at("kind") == kind)
      return check.at("verdict") == "fail" ? " !" : check.at("verdict") == "unknown" ? " ?" : "";
  }
  return std::nullopt;
}

std::string audit_cells(const RunReport& run) {
  if (run.result.is_null() || !run.error.empty()) return fmt::format("{:<38}", name_of(run.standing()));
  const auto [seconds, is_hung] = longest_call(run.result);
  const auto recovery = member<double>(run.result, "recovery_s");
  const auto recovery_mark = audit_mark(run.result, "recovers");
  return fmt::format(
      "{:<24}{:<14}",
      (is_hung ? "over " : "") + describe(from_seconds(seconds)) +
          audit_mark(run.result, "bounded").value_or(""),
      recovery_mark ? (recovery ? describe(from_seconds(*recovery)) : "not seen") + *recovery_mark : "-");
}

/// A row for each scenario: its longest hang and time to recovery, and beside them those `after`.
std::string audit_table(const std::vector<RunReport>& before, const std::vector<RunReport>& after) {
  std::string table;
  const auto add_row = [&](const std::string& name, const std::string& left, const std::string& right) {
    const std::string row = fmt::format("  {:<20}{:<38}{}", name, left, after.empty() ? "" : right);
    table += row.substr(0, row.find_last_not_of(' ') + 1) + "\n";
  };
  const std::string headings = fmt::format("{:<24}{}", "longest hang", "recovery");
  if (!after.empty()) add_row("", "before", "after");
  add_row("scenario", headings, headings);
  for (size_t i = 0; i < before.size(); ++i)
    add_row(before[i].scenario, audit_cells(before[i]), i < after.size() ? audit_cells(after[i]) : "");
  return table;
}

Names worst_reasons(std::vector<RunReport> runs) {
  std::ranges::stable_sort(runs, std::greater(),
                           [](const RunReport& run) { return longest_call(run.result); });
  Names reasons;
  constexpr size_t kReasonsTold = 3;
  for (const RunReport& run : runs) {
    if (!diagnoses_of(run.result).empty() && reasons.size() < kReasonsTold)
      reasons.push_back(fmt::format("{}: {}", run.scenario, diagnoses_of(run.result).front()));
  }
  return reasons;
}

std::string over_budget(const std::vector<RunReport>& runs) {
  const auto count = [&](RunReport::Standing standing) {
    return std::ranges::count(runs, standing, &RunReport::standing);
  };
  const long undecided =
      std::ssize(runs) - count(RunReport::Standing::unexpected) - count(RunReport::Standing::as_expected);
  return fmt::format("{} of {} scenarios exceed a budget{}", count(RunReport::Standing::unexpected),
                     runs.size(),
                     undecided > 0 ? fmt::format(", and {} could not be judged", undecided) : "");
}

}  // namespace

std::string render_list(const std::string& heading, const Names& lines) {
  return lines.empty() ? "" : fmt::format("\n{}\n  {}\n", heading, join(lines, "\n  "));
}

std::string render_gate_findings(std::vector<RunReport> runs, bool is_proposal) {
  const bool broke_off = exit_status(runs) == 2 || exit_status(runs) > 128;
  std::erase_if(runs, [](const RunReport& run) { return run.result.is_null(); });
  if (is_proposal) return render_list("Still over budget:", worst_reasons(runs));
  if (broke_off || runs.empty()) return "";
  Names versions;
  for (const auto& [name, version] : runs.front().result.at("driver").at("versions").items()) {
    if (!name.starts_with("org.springframework") &&
        !contains({"org.json:json", "commons-logging:commons-logging"}, name) &&
        !name.starts_with("org.slf4j") && !name.starts_with("org.jspecify") &&
        !name.starts_with("io.micrometer"))
      versions.push_back(
          fmt::format("{}={}", name, version.is_string() ? version.get<std::string>() : to_text(version)));
  }
  return fmt::format("  with {}; --library chooses others\n", join(versions)) +
         render_list("Warnings:", runs.front().result.value("warnings", Names())) +
         render_list("The worst:", worst_reasons(runs));
}

std::string render_audit(const std::vector<RunReport>& before, const std::vector<RunReport>& after,
                         const Path& report) {
  std::string text = fmt::format("\n{}  (! over budget, ? undecided)\n\nAs it is, {}.",
                                 audit_table(before, after), over_budget(before));
  if (!after.empty()) {
    text += fmt::format(
        " With the proposal, {}.\nBefore you adopt it, check that no healthy statement of yours outlasts its "
        "timeouts.",
        over_budget(after));
  }
  return text + fmt::format("\nThe report is {}\n", report.string());
}

}  // namespace poolchaos
