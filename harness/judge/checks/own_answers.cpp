#include <algorithm>

#include "harness/judge/checks/check.hpp"
#include "harness/judge/diagnosis/wrong_answers.hpp"

namespace poolchaos {
namespace {

/// No caller gets another's reply, or works in another's transaction or with its settings.
class OwnAnswers : public Check {
 public:
  using Check::Check;

  void add_call_limit(Needs& /*needs*/) const override {}

  Finding judge(const History& history) const override {
    if (history.wrong_answers.empty()) return judge_without_any(history);
    const WrongAnswer& first = history.wrong_answers.front();
    const Call& call = history.calls.with_id(first.call);
    const std::string owner =
        first.owner ? label(history, history.calls.with_id(*first.owner)) : "another call";
    std::string message = label(history, call);
    if (first.what == "reply") {
      message += fmt::format(" got the answer of {}{}", owner,
                             first.detail.empty() ? "" : ": " + to_text(first.detail));
    } else if (first.what == "transaction") {
      message += " ran inside the open transaction of another call" + (first.owner ? ", " + owner : "");
    } else {
      message += fmt::format(" ran with the settings that {} had left: {}", owner, first.detail);
    }
    if (history.wrong_answer_count > 1)
      message += fmt::format(" (the first of {} such answers)", history.wrong_answer_count);
    return failure_at(first.at, message, &call);
  }

  Facts explain(const Inquiry& inquiry, const Finding& /*finding*/) const override {
    return explain_wrong_answer(inquiry, inquiry.history.wrong_answers.front());
  }

 private:
  Finding judge_without_any(const History& history) const {
    if (history.answers_without_value > 0) {
      return {Verdict::unknown,
              fmt::format(R"(the driver gave no "value" for {}, and only that shows whose one is)",
                          counted(history.answers_without_value, "answer"))};
    }
    const auto is_marked = [](const HttpRequest& request) { return !request.expect.texts.empty(); };
    const auto shows_owner = [&](const Action& step) {
      return std::ranges::any_of(step.requests, is_marked) ||
             ((step.kind == Action::Kind::read || step.kind == Action::Kind::write) &&
              !scenario_.own_server_names().empty());
    };
    const auto calls = std::ranges::count_if(history.calls.all(), [&](const Call& call) {
      const Workload* workload = scenario_.find_workload(call.workload.text());
      return call.outcome() == "ok" && workload != nullptr &&
             std::ranges::any_of(workload->actions, shows_owner);
    });
    if (calls > 0)
      return {Verdict::pass,
              fmt::format("no answer was another caller's, in {}", counted(calls, "successful call"))};
    return {
        Verdict::unknown,
        R"(no answer showed whose it was; that takes a read, a write, or a request whose "expect" has "contains")"};
  }
};

const KnownCheck kOwnAnswers("own_answers", construct_check<OwnAnswers>);

}  // namespace
}  // namespace poolchaos
