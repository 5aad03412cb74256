#include "harness/judge/checks/subject_evidence.hpp"
#include "harness/judge/diagnosis/wording.hpp"

namespace poolchaos {
namespace {

/// A driver shows all that a check may need of a pool.
class PoolEvidence : public Evidence {
 public:
  Finding judge(const CheckSpec& spec, const Scenario& scenario, const History& history,
                const std::vector<Impact>& /*impacts*/) const override {
    const auto check = make_check(spec, scenario);
    if (check->sight() == Sight::exit)
      return {Verdict::unknown, "this check is about a program; use `poolchaos exec`"};
    return check->judge(history);
  }

  Facts tell(const Inquiry& inquiry, const Call& call, Telling telling) const override {
    return tell_call(inquiry, call, telling);
  }

  Diagnosis explain(const Check& check, const Inquiry& inquiry, const Finding& failure,
                    const std::vector<Impact>& /*impacts*/) const override {
    return diagnosis_of(check.explain_pool(inquiry, failure), inquiry.scenario, inquiry.history);
  }
};

const KnownEvidence kPoolEvidence("pool", std::make_shared<PoolEvidence>());

}  // namespace

}  // namespace poolchaos
