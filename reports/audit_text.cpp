#include "reports/audit_text.hpp"

#include <fmt/format.h>

#include "harness/base/time.hpp"

namespace poolchaos {
namespace {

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

}  // namespace

std::pair<double, bool> longest_call(const Json& result) {
  std::pair longest(0.0, false);
  for (const Json& workload : result.at("workloads")) {
    const Json& slowest = workload.at("slowest");
    if (!slowest.is_null())
      longest = std::max(longest, {slowest.at("duration_s"), slowest.at("outcome") == "hung"});
  }
  return longest;
}

std::string render_audit_table(const std::vector<RunReport>& before, const std::vector<RunReport>& after) {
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

}  // namespace poolchaos
