#include "harness/judge/run_report.hpp"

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

using Standing = RunReport::Standing;

Standing standing_of(const Json& check) {
  const std::string under_ceiling = check.value(Json::json_pointer("/ceiling/verdict"), "pass");
  if (check.at("verdict") == "unknown" || under_ceiling == "unknown") return Standing::unknown;
  return check.at("verdict") == check.at("expected") && under_ceiling == "pass" ? Standing::as_expected
                                                                                : Standing::unexpected;
}

Standing RunReport::standing() const {
  if (!error.empty()) return Standing::error;
  Standing worst = Standing::skipped;
  if (result.is_null()) return worst;
  for (const Json& check : result.at("checks")) worst = std::max(worst, standing_of(check));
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
  return result.is_null() ? why_skipped == kInterrupted : result.contains("interrupted");
}

bool RunReport::has_new_failure() const {
  const Json checks = result.is_null() ? Json() : result.at("checks");
  return std::any_of(checks.begin(), checks.end(), [](const Json& check) {
    return check.at("verdict") == "fail" && standing_of(check) == Standing::unexpected;
  });
}

std::string RunReport::title() const {
  return fmt::format("{} / {}{}", scenario, pool, repeat > 0 ? fmt::format(" (repeat {})", repeat) : "");
}

std::vector<std::pair<std::string, const Json*>> named_checks(const Json& result) {
  std::vector<std::pair<std::string, const Json*>> checks;
  std::map<std::string, int> uses;
  for (const Json& check : result.at("checks")) {
    const std::string name = check.at("name");
    checks.emplace_back(++uses[name] > 1 ? fmt::format("{} ({})", name, uses[name]) : name, &check);
  }
  return checks;
}

Json without_advice(Json result) {
  if (result.is_null()) return result;
  for (Json& check : result.at("checks")) {
    if (!check.contains("advice")) continue;
    check["diagnosis"] = replaced(check.value("diagnosis", ""), " " + check.value("advice", ""), "");
    check.erase("advice");
  }
  return result;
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
