#include <algorithm>

#include "harness/judge/checks/check.hpp"
#include "harness/scenario/quantity.hpp"

namespace poolchaos {
namespace {

std::string describe_size(long long bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e6 ? fmt::format("{:.0f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

/// The driver's memory never stands more than so much above what it was at `from`.
class Memory : public Check {
 public:
  using Check::Check;

  void add_needs(Needs& needs) const override {
    needs.whole_duration = true;
    needs.measure_memory_at.push_back(from_);
  }

  Finding judge(const History& history) const override {
    const auto first =
        std::ranges::find_if(history.memory, [&](const MemorySample& sample) { return sample.at >= from_; });
    if (history.memory.end() - first < 2)
      return {Verdict::unknown, "the driver's memory was not measured twice"};
    const MemorySample peak =
        *std::ranges::max_element(first, history.memory.end(), {}, &MemorySample::bytes);
    const long long growth = peak.bytes - first->bytes;
    const std::string story = fmt::format("the driver grew by {} from {}, at its peak at {}; the limit is {}",
                                          describe_size(growth), describe_size(first->bytes),
                                          describe(peak.at), describe_size(max_growth_));
    return growth > max_growth_ ? failure_at(peak.at, story) : Finding{Verdict::pass, story};
  }

  Facts explain(const Inquiry& inquiry, const Finding& /*finding*/) const override {
    const History& history = inquiry.history;
    const auto measured = std::ranges::subrange(
        std::ranges::lower_bound(history.memory, from_, {}, &MemorySample::at), history.memory.end());
    const MemorySample peak = std::ranges::max(measured, {}, &MemorySample::bytes);
    long long statements = 0;
    for (const Call& call : history.calls.all()) {
      statements += std::ranges::count_if(call.operations, [&](const Operation& each) {
        return !each.step.empty() && each.start >= measured.front().at && each.start <= peak.at;
      });
    }
    Facts facts{{.kind = &says::kMemoryGrew,
                 .at = measured.front().at,
                 .until = peak.at,
                 .count = statements,
                 .of = (peak.bytes - measured.front().bytes) / 1000}};
    const auto timeout = history.timeout("statement");
    if (statements > 0 && timeout >= history.elapsed)
      facts.push_back({.kind = &says::kNoTimerRanOut, .length = timeout});
    return facts;
  }

 private:
  long long max_growth_ = read_size(source_.at("max_growth"));
  Duration from_ =
      source_.find("from") ? read_start(source_.at("from"), scenario_.duration) + scenario_.postponed : 0s;
};

const KnownCheck kMemory("memory", construct_check<Memory>);

}  // namespace
}  // namespace poolchaos
