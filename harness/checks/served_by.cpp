#include <fmt/core.h>

#include "harness/checks/evidence.hpp"

namespace poolchaos {
namespace {

/// One server answered every read and write.
class ServedBy : public Check {
 public:
  ServedBy(const CheckSpec& spec, const Scenario& scenario)
      : Check(spec), server_(spec.source.at("server").one_of(scenario.server_names(), "server")) {}

  Finding judge(const History& history) const override {
    const auto judge_call = [&](const Call& call) -> std::optional<Finding> {
      std::optional<Finding> finding;
      for (const Operation& operation : call.operations) {
        if (operation.step != "read" && operation.step != "write") continue;
        if (!operation.server.empty() && operation.server.text() != server_) {
          return Finding{Verdict::fail, fmt::format("had its {} answered by {}; expected {}",
                                                    operation.step.text(), operation.server.text(), server_)};
        }
        if (operation.end && !operation.error && operation.server.empty()) {
          finding = {Verdict::unknown, "got an answer that does not show which server gave it"};
        } else if (!finding) {
          finding = {Verdict::pass};
        }
      }
      if (finding && finding->verdict == Verdict::unknown) return finding;
      return judge_unanswered(history, call, finding);
    };
    return judge_each(history, judge_call, [&](size_t count) {
      return fmt::format("{} answered {}", server_, every_call(count));
    });
  }

 private:
  /// A call whose read or write failed, or that failed before it got to one, was not served.
  std::optional<Finding> judge_unanswered(const History& history, const Call& call,
                                          const std::optional<Finding>& so_far) const {
    if (!call.end) return Finding{Verdict::unknown, fate(history, call) + " when the run ended"};
    const auto answered = [](const Operation& operation) { return !operation.server.empty(); };
    const auto failed = std::find_if(call.operations.rbegin(), call.operations.rend(),
                                     [&](const Operation& each) { return each.error == call.error; });
    const bool went_unanswered =
        failed != call.operations.rend() &&
        (failed->step == "read" || failed->step == "write" || failed->op == "acquire");
    if (!call.error || (!went_unanswered && std::ranges::any_of(call.operations, answered))) return so_far;
    return against(history, call, fmt::format("{}, with no answer from {}", fate(history, call), server_));
  }

  std::string server_;
};

}  // namespace

CheckKind served_by_check() {
  return {"served_by", with_call_selection({"server"}), construct_check<ServedBy>};
}

}  // namespace poolchaos
