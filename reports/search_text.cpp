#include "reports/search_text.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace poolchaos {
namespace {

Lead lead_of_finding(const SearchFinding& finding, const Path& findings) {
  const std::string& name = finding.name;
  const std::string figures = fmt::format(
      "{}It takes {} and {}; {}. {} failed this way.", finding.shrunk ? "" : "It is not fully shrunk. ",
      counted(finding.faults, "fault"), counted(finding.calls, "call"),
      finding.repeats ? fmt::format("it failed again in {} of {}", finding.repeated.value_or(0),
                                    counted(*finding.repeats, "rerun"))
                      : "it was not run again",
      counted(finding.seen, "drawn scenario"));
  return {name,
          {finding.message, "why: " + finding.diagnosis, figures},
          fmt::format("poolchaos run {} --prove", shell_word((findings / (name + ".json")).string())),
          name};
}

std::string coverage_of(const SearchSummary& summary) {
  std::string text;
  Names faults;
  for (const auto& [kind, counts] : summary.faults)
    faults.push_back(fmt::format("{} {} of {}", kind, counts.hit, counts.drawn));
  Names work;
  for (const auto& [kind, count] : summary.work) work.push_back(fmt::format("{} {}", kind, count));
  if (!faults.empty())
    text += fmt::format("Faults that hit something: {}.\nWork: {}.\n", join(faults), join(work));
  for (const auto& [why, count] : summary.unjudged)
    text += fmt::format("Not judged, {}: {}\n", counted(count, "time"), why);
  return text;
}

std::string outcome_of_search(const SearchSummary& summary) {
  return fmt::format("{} on {}: {}.{}", summary.pool, summary.engine, search_status(summary),
                     summary.findings.empty() ? " That says nothing of what was not drawn." : "");
}

}  // namespace

std::string search_status(const SearchSummary& summary) {
  return fmt::format("{} drawn, {} seen, {}", counted(summary.runs, "scenario"),
                     counted(summary.behaviours, "behaviour"), counted(summary.findings.size(), "finding"));
}

std::string render_search(const SearchSummary& summary, const Path& findings) {
  std::string text;
  for (const SearchFinding& finding : summary.findings) {
    const Lead lead = lead_of_finding(finding, findings);
    text += fmt::format("{}: {}\n  {}\n\n", lead.heading, join(lead.paragraphs, "\n  "), lead.code);
  }
  return text + coverage_of(summary) + outcome_of_search(summary) + "\n";
}

std::vector<Lead> search_leads(const SearchSummary& summary, const Path& findings) {
  std::vector<Lead> leads{{"Findings, by cause", {outcome_of_search(summary)}}};
  for (const SearchFinding& finding : summary.findings) leads.push_back(lead_of_finding(finding, findings));
  leads.push_back({"What was drawn", split(coverage_of(summary), '\n')});
  return leads;
}

}  // namespace poolchaos
