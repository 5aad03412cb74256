#pragma once

#include "harness/lab/play/fault_schedule.hpp"

namespace poolchaos {

/// The faults that the program in the lab has asked for. Each is recorded as a scenario would have it, so
/// that the run can be judged and replayed. What throws Refusal or BadValue has changed nothing.
class AskedFaults {
 public:
  AskedFaults(const Scenario& scenario, Lab& lab, FaultSchedule& schedule);

  /// Gives it as list() does.
  Json add(const Node& request);
  /// The latest of that name, or all. Gives the names of those that were not over yet.
  Names heal(const std::optional<std::string>& name);
  /// Each as it was asked for, with its `state` and its `hits`.
  Json list();

 private:
  struct Asked {
    /// In the scenario.
    size_t position;
    /// Its name may be that of one that is over. The scenario's is unique.
    Json request;
    Json spec;
    std::optional<Instant> began;
    std::string problem;
    long long packets = 0;
    std::set<int> connections;
  };

  bool is_over(const Asked& asked) const;
  std::string free_name(const std::string& wanted) const;
  FaultSpec validate(Json& spec) const;
  Json describe(const Asked& asked) const;
  void note(const Json& event);
  void note_effect(Asked& asked, const Json& event);

  const Scenario& given_;
  /// The scenario with these faults too. A saved machine may get another until the first of them.
  std::optional<Scenario> extended_;
  std::set<std::string> names_;
  Lab& lab_;
  FaultSchedule& schedule_;
  std::vector<Asked> asked_;
};

}  // namespace poolchaos
