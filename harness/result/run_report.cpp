#include "harness/result/run_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace poolchaos {
namespace {

void flatten_settings(const std::string& path, const Json& value, std::map<std::string, std::string>& into) {
  if (!value.is_object()) {
    into[path] = value.is_string() ? value.get<std::string>() : to_text(value);
    return;
  }
  for (const auto& [key, part] : value.items()) {
    flatten_settings(path.empty() ? key : fmt::format("{}.{}", path, key), part, into);
  }
}

}  // namespace

Standing RunReport::standing() const {
  if (!error.empty()) return Standing::error;
  Standing worst = Standing::skipped;
  if (!result) return worst;
  for (const CheckResult& check : result->checks) worst = std::max(worst, check.standing());
  return worst;
}

std::map<std::string, std::string> RunReport::pool_settings() const {
  Json file = inputs.at("pools").front();
  for (const char* key : {"version", "name", "description"}) file.erase(key);
  if (!file.contains("driver")) file["driver"] = "reference";
  std::map<std::string, std::string> settings;
  flatten_settings("", file, settings);
  return settings;
}

bool RunReport::was_cut_off() const {
  return result ? result->interrupted : why_skipped == kInterrupted;
}

std::vector<CheckResult> RunReport::checks_that(Verdict verdict) const {
  std::vector<CheckResult> checks = result ? result->checks : std::vector<CheckResult>();
  std::erase_if(checks, [&](const CheckResult& check) { return check.verdict != verdict; });
  return checks;
}

bool RunReport::has_new_failure() const {
  return std::ranges::count(checks_that(Verdict::fail), Standing::unexpected, &CheckResult::standing) > 0;
}

std::string RunReport::title() const {
  return fmt::format("{} / {}{}", scenario, pool, repeat > 0 ? fmt::format(" (repeat {})", repeat) : "");
}

int interruption_of(const std::vector<RunReport>& reports) {
  return reports.empty() ? 0
                         : std::ranges::max_element(reports, {}, &RunReport::interrupted_by)->interrupted_by;
}

int exit_status(const std::vector<RunReport>& reports) {
  if (const int signal = interruption_of(reports)) return 128 + signal;
  Standing worst = Standing::skipped;
  for (const RunReport& report : reports) worst = std::max(worst, report.standing());
  return worst == Standing::error         ? 2
         : worst == Standing::unexpected  ? 1
         : worst == Standing::as_expected ? 0
                                          : 3;
}

}  // namespace poolchaos
