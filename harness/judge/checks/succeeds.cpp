#include "harness/judge/checks/check.hpp"
#include "harness/judge/checks/standstill.hpp"

namespace poolchaos {
namespace {

/// Every call ends ok, but for `max_errors`. No call may hang.
class Succeeds : public Check {
 public:
  using Check::Check;

  Sight sight() const override { return Sight::errors; }
  bool counts_successes() const override { return true; }

  Finding judge(const History& history) const override {
    // Counted at the first error, which saves most runs a walk over their calls.
    Errors errors;
    const auto unfinished = standstills(history);
    const auto judge_call = [&](const Call& call) -> Finding {
      // With the rest of its time, a run that was cut short might have seen the call succeed.
      if (!call.end && unfinished.at(call.id) == Standstill::hung && !history.was_cut_short())
        return {Verdict::fail, fate(history, call)};
      if (!call.end) return {Verdict::unknown, unfinished_fate(history, call)};
      if (!call.error) return {Verdict::pass};
      if (errors.all == 0) errors = count_errors(history);
      if (errors.all <= max_errors_) return {Verdict::pass};
      const std::string allowance = max_errors_ > 0 ? fmt::format("; max_errors is {}", max_errors_) : "";
      const Finding error = against(history, call, fate(history, call) + allowance);
      // Errors within the allowance do not fail the check just because a stall may have caused others.
      return error.verdict == Verdict::fail && errors.sure <= max_errors_ ? Finding{Verdict::pass} : error;
    };
    Finding finding = judge_each(history, judge_call, [&](size_t count) {
      if (errors.all == 0) return every_call(count) + " succeeded";
      return fmt::format("{} of {} failed; max_errors is {}", errors.all, counted(count, "call"),
                         max_errors_);
    });
    if (finding.certain_at) finding.certain_at = errors.one_too_many_at;
    return finding;
  }

 private:
  struct Errors {
    size_t all = 0;
    /// Those that no stall can have caused.
    size_t sure = 0;
    std::optional<Duration> one_too_many_at;
  };

  Errors count_errors(const History& history) const {
    Errors errors;
    for (const Call& call : selected(history)) {
      if (call.outcome() != "error") continue;
      ++errors.all;
      if (against(history, call, "").verdict == Verdict::fail && errors.sure++ <= max_errors_)
        errors.one_too_many_at = std::max(errors.one_too_many_at, call.end);
    }
    return errors;
  }

  size_t max_errors_ = source_.at("max_errors").integer();
};

const KnownCheck kSucceeds("succeeds", construct_check<Succeeds>);

}  // namespace
}  // namespace poolchaos
