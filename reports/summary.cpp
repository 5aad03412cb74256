#include "reports/summary.hpp"

#include <fmt/format.h>

#include <array>

namespace poolchaos {

using Standing = RunReport::Standing;

Names diagnoses_of(const Json& result) {
  Names diagnoses;
  for (const Json& check : result.at("checks")) {
    if (check.contains("diagnosis") && !contains(diagnoses, check.at("diagnosis").get<std::string>()))
      diagnoses.push_back(check.at("diagnosis"));
  }
  return diagnoses;
}

std::pair<double, bool> longest_call(const Json& result) {
  std::pair longest(0.0, false);
  for (const Json& workload : result.at("workloads")) {
    const Json& slowest = workload.at("slowest");
    if (!slowest.is_null())
      longest = std::max(longest, {slowest.at("duration_s"), slowest.at("outcome") == "hung"});
  }
  return longest;
}

std::string name_of(Standing standing) {
  constexpr std::array kNames{"skipped", "as expected", "unknown", "not as expected", "could not run"};
  return kNames.at(static_cast<size_t>(standing));
}

std::string summary_of(const std::vector<RunReport>& reports) {
  Names parts;
  for (const Standing standing :
       {Standing::as_expected, Standing::unexpected, Standing::unknown, Standing::error, Standing::skipped}) {
    const auto count = std::ranges::count(reports, standing, &RunReport::standing);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(standing)));
  }
  return counted(reports.size(), "run") + (parts.empty() ? "" : ": ") + join(parts);
}

}  // namespace poolchaos
