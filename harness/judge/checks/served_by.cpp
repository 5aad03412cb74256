#include "harness/judge/checks/check.hpp"

namespace poolchaos {
namespace {

bool is_read_or_write(const Operation& operation) {
  return operation.step == "read" || operation.step == "write";
}

/// One server answered every read and write.
class ServedBy : public Check {
 public:
  ServedBy(const CheckSpec& spec, const Scenario& scenario) : Check(spec, scenario) {
    for (const Workload& workload : scenario.workloads) {
      asked_[Word(workload.name)] = std::ranges::count_if(workload.actions, [](const Action& each) {
        return each.kind == Action::Kind::read || each.kind == Action::Kind::write;
      });
    }
    if (scenario.subject().calls == SubjectKind::Calls::waits) asked_[kWireWorkload] = 1;
  }

  Finding judge(const History& history) const override {
    const auto judge_call = [&](const Call& call) -> std::optional<Finding> {
      std::optional<Finding> finding;
      for (const Operation& operation : call.operations) {
        if (!is_read_or_write(operation)) continue;
        if (!operation.server.empty() && operation.server != server_) {
          return failure_at(operation.end.value(),
                            fmt::format("had its {} answered by {}; expected {}", operation.step.text(),
                                        operation.server.text(), server_.text()));
        }
        if (operation.succeeded() && operation.server.empty()) {
          finding = {Verdict::unknown, "got an answer that does not show which server gave it"};
        } else if (!finding && operation.succeeded()) {
          finding = {Verdict::pass};
        }
      }
      if (finding && finding->verdict == Verdict::unknown) return finding;
      return judge_unanswered(history, call, finding);
    };
    return judge_each(history, judge_call, [&](size_t count) {
      return fmt::format("{} answered {}", server_.text(), every_call(count));
    });
  }

 private:
  /// Of a call's attempts the last decides. A read or write went unanswered if it failed, or if the call
  /// could not get a working connection for it.
  std::optional<Finding> judge_unanswered(const History& history, const Call& call,
                                          const std::optional<Finding>& so_far) const {
    const auto answered = [](const Operation& each) { return is_read_or_write(each) && each.succeeded(); };
    if (std::ranges::count_if(call.last_attempt(), answered) >= asked_.at(call.workload)) return so_far;
    const Operation* failed = call.failed_operation();
    if (failed == nullptr)
      return call.end ? so_far : Finding{Verdict::unknown, unfinished_fate(history, call)};
    if (!is_read_or_write(*failed) && !contains({"open", "acquire", "begin", "connect"}, failed->op.text()))
      return so_far;
    if (!call.end) return Finding{Verdict::unknown, unfinished_fate(history, call)};
    return against(history, call,
                   fmt::format("{}, with no answer from {}", fate(history, call), server_.text()));
  }

  Word server_{source_.at("server").one_of(scenario_.server_names(), "server")};
  /// By workload, how many reads and writes each call makes.
  std::map<Word, long> asked_;
};

const KnownCheck kServedBy("served_by", construct_check<ServedBy>);

}  // namespace
}  // namespace poolchaos
