#include "reports/summary.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

namespace poolchaos {

std::string name_of(Standing standing) {
  constexpr std::array kNames{"skipped", "as expected", "unknown", "not as expected", "could not run"};
  return kNames.at(static_cast<size_t>(standing));
}

std::string interruption_in_words(const std::vector<RunReport>& reports) {
  const auto unfinished = std::ranges::count_if(reports, &RunReport::was_cut_off);
  const int signal = interruption_of(reports);
  if (unfinished == 0 && signal == 0) return "";
  const std::string how = signal == 0 ? "" : fmt::format(" by SIG{}", ::sigabbrev_np(signal));
  if (unfinished == 0)
    return fmt::format("Interrupted{}: the runs below are whole, but the search for a fix is not.", how);
  return fmt::format(
      "Interrupted{}: {} of {} did not finish, so this is no whole result.{}", how, unfinished,
      counted(reports.size(), "run"),
      std::ranges::any_of(reports, &RunReport::has_new_failure) ? " The failures so far are certain." : "");
}

std::string longest_call_in_words(const Result& result) {
  const auto [length, is_hung] = result.longest_call();
  return (is_hung ? "over " : "") + describe(length);
}

std::string summary_of(const std::vector<RunReport>& reports) {
  Names parts;
  for (const Standing standing :
       {Standing::as_expected, Standing::unexpected, Standing::unknown, Standing::error, Standing::skipped}) {
    const auto count = std::ranges::count(reports, standing, &RunReport::standing);
    if (count > 0)
      parts.push_back(fmt::format("{} {}{}", count, name_of(standing),
                                  standing == Standing::skipped ? " and so not tested" : ""));
  }
  return counted(reports.size(), "run") + (parts.empty() ? "" : ": ") + join(parts);
}

}  // namespace poolchaos
