#include "reports/search_text.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace poolchaos {
namespace {

Lead lead_of_finding(const Json& finding, const Path& findings) {
  const std::string name = finding.at("name");
  const std::string figures = fmt::format(
      "{}It takes {} and {}; {}. {} failed this way.",
      finding.value("shrunk", false) ? "" : "It is not fully shrunk. ",
      counted(finding.at("faults"), "fault"), counted(finding.at("calls"), "call"),
      finding.contains("repeats") ? fmt::format("it failed again in {} of {}", finding.value("repeated", 0),
                                                counted(finding.at("repeats"), "rerun"))
                                  : "it was not run again",
      counted(finding.at("seen"), "drawn scenario"));
  return {name,
          {finding.value("message", ""), "why: " + finding.value("diagnosis", ""), figures},
          fmt::format("poolchaos run {} --prove", shell_word((findings / (name + ".json")).string())),
          name};
}

std::string coverage_of(const Json& summary) {
  std::string text;
  Names faults;
  for (const auto& [kind, counts] : summary.at("faults").items())
    faults.push_back(fmt::format("{} {} of {}", kind, counts.value("hit", 0), counts.value("drawn", 0)));
  std::ranges::sort(faults);
  Names work;
  for (const auto& [kind, count] : summary.at("work").items())
    work.push_back(fmt::format("{} {}", kind, to_text(count)));
  if (!faults.empty())
    text += fmt::format("Faults that hit something: {}.\nWork: {}.\n", join(faults), join(work));
  for (const auto& [why, count] : summary.at("unjudged").items())
    text += fmt::format("Not judged, {}: {}\n", counted(count, "time"), why);
  return text;
}

std::string outcome_of_search(const Json& summary) {
  return fmt::format("{} on {}: {}.{}", summary.value("pool", ""), summary.value("engine", ""),
                     search_status(summary),
                     summary.at("findings").empty() ? " That says nothing of what was not drawn." : "");
}

}  // namespace

std::string search_status(const Json& summary) {
  return fmt::format("{} drawn, {} seen, {}", counted(summary.at("runs"), "scenario"),
                     counted(summary.at("behaviours"), "behaviour"),
                     counted(summary.at("findings").size(), "finding"));
}

std::string render_search(const Json& summary, const Path& findings) {
  std::string text;
  for (const Json& finding : summary.at("findings")) {
    const Lead lead = lead_of_finding(finding, findings);
    text += fmt::format("{}: {}\n  {}\n\n", lead.heading, join(lead.paragraphs, "\n  "), lead.code);
  }
  return text + coverage_of(summary) + outcome_of_search(summary) + "\n";
}

std::vector<Lead> search_leads(const Json& summary, const Path& findings) {
  std::vector<Lead> leads{{"Findings, by cause", {outcome_of_search(summary)}}};
  for (const Json& finding : summary.at("findings")) leads.push_back(lead_of_finding(finding, findings));
  leads.push_back({"What was drawn", split(coverage_of(summary), '\n')});
  return leads;
}

}  // namespace poolchaos
