#include <fmt/format.h>

#include <algorithm>

#include "harness/checks/evidence.hpp"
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
  Memory(const CheckSpec& spec, const Scenario& scenario)
      : Check(spec), max_growth_(read_size(spec.source.at("max_growth"))) {
    if (const auto from = spec.source.find("from")) from_ = read_start(*from, scenario.duration);
  }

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
    return {growth > max_growth_ ? Verdict::fail : Verdict::pass,
            fmt::format("the driver grew by {} from {}, at its peak at {}; the limit is {}",
                        describe_size(growth), describe_size(first->bytes), describe(peak.at),
                        describe_size(max_growth_))};
  }

 private:
  long long max_growth_;
  Duration from_{};
};

}  // namespace

CheckKind memory_check() {
  return {"memory", {"max_growth", "from"}, construct_check<Memory>};
}

}  // namespace poolchaos
