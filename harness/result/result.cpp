#include "harness/result/result.hpp"

#include <fmt/format.h>

namespace poolchaos {

Standing CheckResult::standing() const {
  const Verdict under_ceiling = ceiling ? ceiling->verdict : Verdict::pass;
  if (verdict == Verdict::unknown || under_ceiling == Verdict::unknown) return Standing::unknown;
  return verdict == expected && under_ceiling == Verdict::pass ? Standing::as_expected : Standing::unexpected;
}

const WorkloadResult* Result::workload(const std::string& name) const {
  const auto found = std::ranges::find(workloads, name, &WorkloadResult::name);
  return found == workloads.end() ? nullptr : &*found;
}

size_t Result::calls() const {
  size_t count = 0;
  for (const WorkloadResult& each : workloads) count += each.calls;
  return count;
}

std::pair<Duration, bool> Result::longest_call() const {
  std::pair longest(Duration(), false);
  for (const WorkloadResult& each : workloads) {
    if (each.slowest) longest = std::max(longest, {each.slowest->duration, each.slowest->outcome == "hung"});
  }
  return longest;
}

Names Result::diagnoses() const {
  Names texts;
  for (const CheckResult& check : checks) {
    if (!check.diagnosis.text.empty() && !contains(texts, check.diagnosis.text))
      texts.push_back(check.diagnosis.text);
  }
  return texts;
}

std::vector<std::pair<std::string, const CheckResult*>> Result::named_checks() const {
  std::vector<std::pair<std::string, const CheckResult*>> named;
  for (std::map<std::string, int> uses; const CheckResult& check : checks) {
    const int nth = ++uses[check.name];
    named.emplace_back(nth > 1 ? fmt::format("{} ({})", check.name, nth) : check.name, &check);
  }
  return named;
}

void Result::drop_advice() {
  for (CheckResult& check : checks) {
    Diagnosis& diagnosis = check.diagnosis;
    if (!diagnosis.advice.empty())
      diagnosis.text = replaced(diagnosis.text, " " + std::exchange(diagnosis.advice, ""), "");
  }
}

}  // namespace poolchaos
