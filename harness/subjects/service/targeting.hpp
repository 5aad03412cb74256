#pragma once

#include <set>

#include "harness/subjects/service/rehearsal.hpp"

namespace poolchaos {

/// Picks out of a request's statements the one that a scenario is about. A real request has others too, such
/// as a look-up of its session or an update of a "last seen" time, on which a fault would be wasted.
///
/// Of a write it is the one that stores the tag. Where no write reaches the target in SQL, each kind of
/// statement that the requests send there is a candidate. Where that leaves a choice, the scenario's `turn`
/// decides.
class Targeting {
 public:
  /// Both must outlive it and its filters. Making it, and filter_for(), read through the whole rehearsal, so
  /// they belong before time zero.
  Targeting(const Scenario& scenario, const Rehearsal& rehearsal);

  /// Is told of each write before its request is sent.
  void note_tag(const std::string& workload, const std::string& tag) { tags_[workload].insert(tag); }

  /// Says yes once, to the statement at which the fault begins.
  StatementFilter filter_for(const Trigger& trigger);
  /// Says yes to the statement that does that request's work: its last read, since middleware comes first.
  StatementFilter own_statement_of(const HealthyRequest& request) const;
  /// Of those that may stand for a slow step, the first that is sure to wait for the target; or null.
  const HttpRequest* request_to_hold(const std::vector<HttpRequest>& requests) const;

  /// How many runs it takes for the scenario's faults to aim at each of their candidates, and what those are:
  /// "write", "call" or "login".
  std::pair<long long, std::string> turns() const;

 private:
  using Tags = std::set<std::string, std::less<>>;

  struct OwnWork {
    /// Of the statement that own_statement_of() looks for; empty if none came each time.
    std::string shape;
    /// Whether it read anything the last time. A first request may read what later ones find in a cache.
    bool has_read = false;
  };

  /// Says yes to each statement of a write at which such a trigger could begin its fault.
  StatementFilter candidates_for(const Trigger& trigger, const Tags& tags) const;
  long long count_candidates(const Trigger& trigger) const;
  long long count_logins() const;
  void learn_from_write(const HealthyRequest& write);
  /// Whether it goes by `shapes_`.
  bool aims_by_shape(const Trigger& trigger) const;
  bool is_for_target(const Statement& statement) const {
    return scenario_.target().has(scenario_.servers[statement.server].name);
  }
  OwnWork find_own_work(const HealthyRequest& request) const;
  OwnWork own_work_of(const HealthyRequest& request) const;
  /// Whether it changes a table that the app's `written` reads; or any, if there is no `written`.
  bool changes_written_table(const Statement& statement) const;

  const Scenario& scenario_;
  const Rehearsal& rehearsal_;
  /// As statements_in() gives it.
  std::string written_;
  /// For each time that the writes were made, all their statements and tags.
  std::map<size_t, std::pair<std::vector<Statement>, Tags>> write_rounds_;
  /// Each kind of work that the requests gave the target, in the order in which it came.
  Names shapes_;
  /// The healthy writes' further statements that may be the one, without their values.
  std::set<std::string> others_;
  std::map<const HealthyRequest*, OwnWork> own_work_;
  /// By workload.
  std::map<std::string, Tags> tags_;
};

}  // namespace poolchaos
