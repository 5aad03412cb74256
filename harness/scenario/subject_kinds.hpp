#pragma once

#include "harness/scenario/pool.hpp"
#include "harness/scenario/workload.hpp"

namespace poolchaos {

/// What can be under test. Its folder in harness/subjects registers, under the same name, the lab's Subject
/// and the judge's Evidence. All other code goes by these traits.
struct SubjectKind {
  /// What the checks' calls are: the scenario's steps, its http requests, or the subject's own waits on the
  /// wire.
  enum class Calls { steps, requests, waits };

  std::string name;
  /// The `driver` in its pool file; empty for any.
  std::string driver;
  Calls calls;
  /// For messages: what it is called, what may have repeated a statement, and where its output is.
  std::string noun = "program";
  std::string actor = "the program";
  std::string log = "program.log";
  /// Whether an experiment can change them.
  bool has_settings = false;
  /// Whether the lab reads its exchanges with the servers.
  bool is_seen_on_the_wire = true;
  /// Whether it is given database_variables().
  bool reads_variables = true;

  bool plays(const Workload& workload) const {
    return calls == (workload.is_http() ? Calls::requests : Calls::steps);
  }
};

/// The first that fits, in which one driven by requests needs a workload that has some.
const SubjectKind& subject_kind(const Pool& pool, const std::vector<Workload>& workloads = {});

}  // namespace poolchaos
