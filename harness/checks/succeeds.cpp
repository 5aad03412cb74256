#include <fmt/format.h>

#include "harness/checks/evidence.hpp"
#include "harness/checks/standstill.hpp"

namespace poolchaos {
namespace {

/// Every call ends ok, but for `max_errors`. No call may hang.
class Succeeds : public Check {
 public:
  Succeeds(const CheckSpec& spec, const Scenario& /*scenario*/)
      : Check(spec), max_errors_(spec.source.integer_at("max_errors", 0, kLargestSeed).value_or(0)) {}

  Finding judge(const History& history) const override {
    size_t errors = 0;
    size_t sure_errors = 0;
    for (const Call& call : selected(history)) {
      if (call.outcome() != "error") continue;
      ++errors;
      if (against(history, call, "").verdict == Verdict::fail) ++sure_errors;
    }
    const auto unfinished = standstills(history);
    const auto judge_call = [&](const Call& call) -> Finding {
      if (!call.end && unfinished.at(call.id) == Standstill::hung)
        return {Verdict::fail, fate(history, call)};
      if (!call.end) return {Verdict::unknown, unfinished_fate(history, call)};
      if (!call.error || errors <= max_errors_) return {Verdict::pass};
      const std::string allowance = max_errors_ > 0 ? fmt::format("; max_errors is {}", max_errors_) : "";
      const Finding finding = against(history, call, fate(history, call) + allowance);
      // Errors within the allowance do not fail the check just because a stall may have caused others.
      return finding.verdict == Verdict::fail && sure_errors <= max_errors_ ? Finding{Verdict::pass}
                                                                            : finding;
    };
    return judge_each(history, judge_call, [&](size_t count) {
      if (errors == 0) return every_call(count) + " succeeded";
      return fmt::format("{} of {} failed; max_errors is {}", errors, counted(count, "call"), max_errors_);
    });
  }

 private:
  size_t max_errors_;
};

}  // namespace

CheckKind succeeds_check() {
  return {"succeeds", with_call_selection({"max_errors"}), construct_check<Succeeds>};
}

}  // namespace poolchaos
