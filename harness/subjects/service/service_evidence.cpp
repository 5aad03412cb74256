#include "harness/scenario/service/steps.hpp"
#include "harness/subjects/program/program_evidence.hpp"

namespace poolchaos {
namespace {

/// Of a program that requests drive. Its answers show who waited, and an app file can show more.
class ServiceEvidence : public ProgramEvidence {
  bool shows(Sight sight, const Scenario& scenario) const override {
    if (sight == Sight::capacity) return scenario.app != nullptr;
    return sight == Sight::stored_writes ? scenario.app && scenario.app->has_written()
                                         : sight != Sight::inside_of_pool;
  }

  std::string why_unseen(Sight sight, const Scenario& scenario, const History& history) const override {
    if (sight == Sight::capacity && !history.capacity)
      return R"(it was not tried: that takes a "slow" request, of which 1 to 255 run at once before the first fault)";
    if (sight == Sight::stored_writes && history.writes.empty() && all_have_listed(scenario, history))
      return R"(the app's "written" lists no tag at all, so it may not show what "write" stores)";
    return "";
  }

  std::string why_no_pass(const Check& check, const Scenario& scenario,
                          const History& history) const override {
    if (!check.counts_successes() || !history.start.contains("verifies_writes") ||
        history.writes_were_verified)
      return "";
    return fmt::format("{}, so nothing shows that the writes were stored",
                       all_have_listed(scenario, history) ? R"(the app's "written" lists no tag at all)"
                                                          : R"(a server did not answer the app's "written")");
  }

  bool has_died(const Scenario& scenario, const History& history) const override {
    const auto& exit = history.driver_exit;
    if (!exit) return false;
    const auto told_it_to = [&](const auto& each) {
      return scenario.faults.at(each.first).does(Effect::stops_application) &&
             each.second.overlaps(exit->at, exit->at);
    };
    const auto expects_it = [&](const CheckSpec& check) {
      return check.kind->name == "exits" && exit->status == check.source.at("status").integer();
    };
    if (std::ranges::any_of(history.faults, told_it_to) || std::ranges::any_of(scenario.checks, expects_it))
      return false;
    // A script may start the service and exit.
    const auto was_not_answered = [](const Call& call) {
      return call.error != nullptr && !call.error->code && !call.failed_operation()->was_not_stored;
    };
    return !exit->succeeded ||
           history.calls.any_during(exit->at - kLeastTolerance, history.elapsed, was_not_answered);
  }

  void add_notes(const Scenario& scenario, const History& history, Names& notes) const override {
    Names held_back;
    for (const Workload& workload : scenario.workloads) {
      if (std::ranges::any_of(workload.actions, &Action::is_held_back)) held_back.push_back(workload.name);
    }
    if (!held_back.empty() && !scenario.app->has_named_requests)
      notes.push_back(
          fmt::format(R"(the app file has no "slow", so a read whose reply was held back stood in: {})",
                      join(held_back)));
    const auto was_not_stored = [](const Call& call) {
      return std::ranges::any_of(call.operations, &Operation::was_not_stored);
    };
    if (const auto lost =
            history.writes_were_verified ? std::ranges::count_if(history.calls.all(), was_not_stored) : 0)
      notes.push_back(fmt::format("{} got the answer of a success for a write that is not stored",
                                  counted(lost, "request")));
    if (history.start.contains("turns")) {
      notes.push_back(fmt::format(
          "the wire does not show which of {3} {0} {1}s matters, so the fault aims at each in turn; "
          "this result is for {1} {2}",
          history.start.value("turns", 0), history.start.value("turns_at", ""), scenario.turn,
          scenario.app && scenario.app->has_named_requests ? "the requests'" : "a request's"));
    }
  }

  static bool all_have_listed(const Scenario& scenario, const History& history) {
    return history.audited.size() >= servers_with_writes(scenario).size();
  }
};

const KnownEvidence kServiceEvidence("service", std::make_shared<ServiceEvidence>());

}  // namespace

}  // namespace poolchaos
