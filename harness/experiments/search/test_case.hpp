#pragma once

#include "harness/experiments/search/target.hpp"

namespace poolchaos {

/// The workload whose operations a fault may wait for.
inline constexpr const char* kVictim = "victim";
/// A failover moves the name, or its address, from the first server to the second.
inline constexpr const char* kPrimary = "a";
inline constexpr const char* kStandby = "b";

/// Steps that make calls which start together take a connection each.
inline const Json kHoldBriefly = Json::array({"read", {{"wait", "100ms"}}});

/// A fault in a test case.
struct PlannedFault {
  /// As a scenario has it, but for its name and times.
  Json keys;
  /// With an `on` among the keys, when that should come.
  Duration at{};
  /// None if it is for good, or is over in an instant.
  std::optional<Duration> lasts;

  const FaultKind& kind() const { return named(fault_kinds(), keys.at("kind").get<std::string>()); }
  Duration end() const { return at + lasts.value_or(0s); }
  bool operator==(const PlannedFault&) const = default;
};

/// A workload in a test case.
struct Work {
  std::string name;
  Json steps;
  Duration at{};
  long long workers = 1;
  /// If set, it repeats until the faults are over.
  std::optional<Duration> every;

  bool operator==(const Work&) const = default;
};

/// What a search draws, varies and shrinks. The checks and the duration follow from it.
struct TestCase {
  std::vector<PlannedFault> faults;
  std::vector<Work> works;
  /// Whether a trickle of calls follows the faults, until after the pool should have recovered.
  bool has_probes = true;
  /// How many calls come at once after the pool should have recovered, to reach the connections that a
  /// trickle never does.
  long long crowd = 0;
  long long seed = 1;

  /// When the last fault heals, or begins if it never does.
  Duration calm() const;
  /// Whether some pool could come through it: whatever lasts for good leaves a way to a working server.
  bool is_fair() const;
  bool operator==(const TestCase&) const = default;
};

/// With the checks that any sound pool passes in it, or with `only` that one of them.
Json scenario_of(const TestCase& test_case, const Target& target, const std::string& only = "");

}  // namespace poolchaos
