#pragma once

#include <set>

#include "harness/subjects/service/rehearsal.hpp"

namespace poolchaos {

/// Picks out of a request's statements the one that a scenario is about. A real request has others too, such
/// as a look-up of its session or an update of a "last seen" time, on which a fault would be wasted.
///
/// Of a write it is the one that stores the tag. Where that leaves a choice, the scenario's `turn` decides.
class Targeting {
 public:
  /// Both must outlive it and its filters.
  Targeting(const Scenario& scenario, const Rehearsal& rehearsal);

  /// Is told of each write before its request is sent.
  void note_tag(const std::string& workload, const std::string& tag) { tags_[workload].insert(tag); }

  /// Says yes once, to the statement at which the fault begins.
  StatementFilter filter_for(const Trigger& trigger);
  /// Says yes to the statement that does that step's reading: the last, since middleware comes first.
  StatementFilter own_statement_of(const std::string& step) const;

  /// How many runs it takes for the scenario's faults to aim at each of their candidates, and what those are:
  /// "write" or "login".
  std::pair<long long, std::string> turns() const;

 private:
  using Tags = std::set<std::string, std::less<>>;

  /// Says yes to each statement of a write at which such a trigger could begin its fault.
  StatementFilter candidates_for(const Trigger& trigger, const Tags& tags) const;
  long long count_candidates(const Trigger& trigger) const;
  long long count_logins() const;
  /// Whether it changes a table that the app's `written` reads; or any, if there is no `written`.
  bool changes_written_table(const Statement& statement) const;

  const Scenario& scenario_;
  const Rehearsal& rehearsal_;
  /// As statements_in() gives it.
  std::string written_;
  /// Whether the healthy writes showed their tags on the way to such a table.
  bool sees_the_tag_ = true;
  /// The healthy writes' further statements that may be the one, without their values.
  std::set<std::string> others_;
  /// By workload.
  std::map<std::string, Tags> tags_;
};

}  // namespace poolchaos
