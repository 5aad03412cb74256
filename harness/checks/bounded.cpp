#include <fmt/format.h>

#include "harness/checks/evidence.hpp"

namespace poolchaos {
namespace {

/// Every call ends in time, well or badly.
class Bounded : public Check {
 public:
  Bounded(const CheckSpec& spec, const Scenario& /*scenario*/)
      : Check(spec), within_(spec.source.at("within").positive_duration()) {}

  Finding judge(const History& history) const override {
    Duration longest{};
    const auto judge_call = [&](const Call& call) -> Finding {
      if (call.end) longest = std::max(longest, history.duration_of(call));
      const Verdict verdict = took_at_most(history, call.start, call.end.value_or(history.elapsed), within_);
      if (verdict == Verdict::pass && !call.end) {
        return {Verdict::unknown, fmt::format("{}, short of the limit of {}", unfinished_fate(history, call),
                                              describe(within_))};
      }
      return timing(verdict, fmt::format("{}; the limit is {}", fate(history, call), describe(within_)));
    };
    Finding finding = judge_each(history, judge_call, [&](size_t count) {
      return fmt::format("{} ended within {}; the longest took {}", every_call(count), describe(within_),
                         describe(longest));
    });
    finding.limit = within_;
    return finding;
  }

 private:
  Duration within_;
};

}  // namespace

CheckKind bounded_check() {
  return {"bounded", with_call_selection({"within"}), construct_check<Bounded>};
}

}  // namespace poolchaos
