#pragma once

#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Whether a fault did anything to the pool's or the program's traffic.
struct Impact {
  /// None where the history cannot tell.
  std::optional<bool> hit;
  /// Unless it hit something: a sentence that says so, and what that means for its kind.
  std::string remark;
  /// Whether it hit nothing because of what the pool itself did. That is a pass.
  bool was_escaped = false;
  /// Whether it put the pool to the test all the same: a refusal may be hidden from us, and a pool may ignore
  /// a name's move.
  bool has_tested = false;

  bool was_a_test() const { return hit == true || was_escaped || has_tested; }
};

/// One for each of the scenario's faults. One that never began hit nothing.
std::vector<Impact> impacts_of_faults(const Scenario& scenario, const History& history);

/// Whether a driver made it. Of a request, and of a wait on the wire, the exchanges are the statements.
inline bool is_a_drivers(const Call& call, const Operation& operation) {
  return operation.op != "http" && call.workload != kWireWorkload;
}

/// For a fault that began and hit nothing: what the pool did to avoid it, as in "it has left that server".
/// Empty if that was none of its doing.
std::string way_of_escape(const FaultSpec& fault, const FaultRecord& record, const Scenario& scenario,
                          const History& history);

/// Why the check cannot pass: it rests on a fault that tested nothing. Empty if it does not.
std::string why_untested(const CheckSpec& check, const Scenario& scenario, const History& history,
                         const std::vector<Impact>& impacts);

/// Whether there are faults that could do harm, and none of them hit anything.
bool was_never_disturbed(const Scenario& scenario, const std::vector<Impact>& impacts);

/// What a reader must know beside the verdict, in order not to read more into it than was tested.
Names notes_on(const Scenario& scenario, const History& history, const std::vector<Impact>& impacts);

}  // namespace poolchaos
