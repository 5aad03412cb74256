#pragma once

#include "tests/property/record.hpp"

namespace poolchaos::property {

/// What the oracle makes of results.
struct Opinion {
  /// Counts a comparison under `topic`, and keeps `otherwise` as a disagreement unless it `holds`.
  void expect(bool holds, const std::string& topic, const std::string& otherwise);

  std::map<std::string, int> compared;
  std::vector<std::string> disagreements;
};

/// Works a run's verdicts and stated facts out again from its scenario and history.
Opinion second_opinion(const Record& record);

/// The parts of that.
void compare_faults(const Record& record, Opinion& opinion);
void compare_workloads(const Record& record, Opinion& opinion);
void compare_findings(const Record& record, const json& check, Opinion& opinion);

}  // namespace poolchaos::property
