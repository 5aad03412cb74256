#include "reports/search_text.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace poolchaos {
namespace {

std::string finding_in_words(const Json& finding, const Path& findings) {
  const std::string name = finding.at("name");
  return fmt::format(
      "{}: {}\n  why: {}\n  {}It takes {} and {}; {}. {} failed this way.\n  poolchaos run {} --prove\n\n",
      name, finding.value("message", ""), finding.value("diagnosis", ""),
      finding.value("shrunk", false) ? "" : "It is not fully shrunk. ",
      counted(finding.at("faults"), "fault"), counted(finding.at("calls"), "call"),
      finding.contains("repeats") ? fmt::format("it failed again in {} of {}", finding.value("repeated", 0),
                                                counted(finding.at("repeats"), "rerun"))
                                  : "it was not run again",
      counted(finding.at("seen"), "drawn scenario"), (findings / (name + ".json")).string());
}

}  // namespace

std::string search_status(const Json& summary) {
  return fmt::format("{} drawn, {} seen, {}", counted(summary.at("runs"), "scenario"),
                     counted(summary.at("behaviours"), "behaviour"),
                     counted(summary.at("findings").size(), "finding"));
}

std::string render_search(const Json& summary, const Path& findings) {
  std::string text;
  for (const Json& finding : summary.at("findings")) text += finding_in_words(finding, findings);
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
  return text +
         fmt::format("{} on {}: {}.{}\n", summary.value("pool", ""), summary.value("engine", ""),
                     search_status(summary),
                     summary.at("findings").empty() ? " That says nothing of what was not drawn." : "");
}

}  // namespace poolchaos
