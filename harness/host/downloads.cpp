#include "harness/host/downloads.hpp"

#include <fstream>

#include "harness/job/job.hpp"

namespace poolchaos {
namespace {

struct BuildTool {
  std::string name;
  /// What it, or its wrapper, prints when it cannot download.
  Names complaints;
  std::string offline;
};

const std::vector<BuildTool> kBuildTools{
    {"Maven",
     {"Could not transfer artifact", "Could not transfer metadata", "in offline mode and the artifact",
      "No plugin found for prefix", "or one of its dependencies could not be resolved", "MavenWrapperMain",
      "Failed to fetch http"},
     "--offline"},
    {"Gradle",
     {"Could not GET '", "Could not HEAD '", "available for offline mode", "org.gradle.wrapper.Download",
      "was not found in any of the following sources"},
     "--offline --no-daemon"}};

bool has_failed(const RunReport& report) {
  return !report.error.empty() || (report.result && report.result->exit && report.result->exit->status != 0);
}

}  // namespace

std::string advise_on_downloads(const std::vector<RunReport>& reports) {
  for (const RunReport& report : reports) {
    if (!has_failed(report)) continue;
    std::ifstream log(report.folder / kProgramLog);
    for (std::string line; std::getline(log, line);) {
      const auto is_in_line = [&](const std::string& words) { return line.find(words) != std::string::npos; };
      for (const BuildTool& tool : kBuildTools) {
        if (std::ranges::none_of(tool.complaints, is_in_line)) continue;
        return fmt::format(
            "{} could not download something, and the lab has no way out. Run the same command once "
            "outside the lab, and then in it with {}.\n",
            tool.name, tool.offline);
      }
    }
  }
  return "";
}

}  // namespace poolchaos
