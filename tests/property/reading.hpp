#pragma once

#include <set>

#include "tests/property/record.hpp"

namespace poolchaos::property {

/// The verdicts that the docs allow.
using Verdicts = std::set<std::string>;
inline const Verdicts kPass{"pass"};
inline const Verdicts kFail{"fail"};
inline const Verdicts kUnknown{"unknown"};
inline const Verdicts kAnyVerdict{"pass", "fail", "unknown"};

/// Of two parts of a check: any `fail` decides, then any `unknown`.
Verdicts worst(const Verdicts& one, const Verdicts& other);
Verdicts either(Verdicts one, const Verdicts& other);

/// What a call that was still under way at the end is.
enum class Ending { cut_off, undecided, hung };

/// One way to read a record. Where a few milliseconds or a stall of the harness make the difference, the
/// strict and the lenient reading differ, and the verdict of either will do.
struct Reading {
  const Record& record;
  /// -1 is strict, 0 exact and 1 lenient.
  int lean = 0;

  /// Whether more than `limit` passed between those times.
  bool exceeds(double from, double until, double limit) const;
  Ending ending(const Call& call) const;
  /// The calls that a check's `workload`, `from` and `until` select.
  std::vector<Call> selected(const json& check) const;

  /// For each kind of check.
  Verdicts bounded(const json& check) const;
  Verdicts succeeds(const json& check) const;
  Verdicts outcome(const json& check) const;
  Verdicts timeout_order(const json& check) const;
  Verdicts served_by(const json& check) const;
  Verdicts recovers(const json& check) const;
  Verdicts cancelled(const json& check) const;
  Verdicts writes_intact(const json& check) const;
  Verdicts server_connections(const json& check) const;
  Verdicts capacity(const json& check) const;
  Verdicts clean_shutdown(const json& check) const;

  /// The worst of the selected calls' verdicts. `judge` gives none for a call that the check is not about.
  Verdicts every_call(const json& check, const std::function<Verdicts(const Call&)>& judge) const;
};

}  // namespace poolchaos::property
