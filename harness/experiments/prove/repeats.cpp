#include "harness/experiments/prove/repeats.hpp"

namespace poolchaos {
namespace {

constexpr size_t kRepeatsAtFirst = 2;
constexpr int kRepeatsForARate = 9;
/// A failure that comes 4 times in 10 is then missed once in 3,000 proofs.
constexpr int kRepeatsBeforeGivingUp = 12;
constexpr int kMostRepeats = 60;

}  // namespace

Repeats::Repeats(const Failure& failure, Trials& trials) : failure_(failure), trials_(trials) {
  trials.add(failure.with(failure.pool()), failure.report());
  make(kRepeatsAtFirst, true);
  if (is_steady()) return;
  make(kRepeatsAtFirst, true);
  // A failure may need its exact moment.
  make(kRepeatsAtFirst, false);
  is_postponed_ = frequency_of(true).rate() > frequency_of(false).rate();
  while (failing_.empty() && made_[0] < kRepeatsBeforeGivingUp) make(kRepeatsAtFirst, false);
  if (!failing_.empty()) add(0);
}

bool Repeats::is_steady() const {
  const Frequency own = frequency();
  return own.runs >= kRepeatsAtFirst && own.is_every_time() &&
         (is_postponed_ || frequency_of(true).failed == 0);
}

bool Repeats::can_add() const {
  return made_.at(is_postponed_ ? 1 : 0) < kMostRepeats;
}

void Repeats::add(size_t count) {
  make(count, is_postponed_);
  if (!frequency().is_every_time())
    make(std::max(kRepeatsForARate - made_.at(is_postponed_ ? 1 : 0), 0), is_postponed_);
}

void Repeats::make(size_t count, bool is_postponed) {
  std::vector<Variation> variations;
  std::vector<Json> scenarios{failure_.without_faults(failure_.pool())};
  while (variations.size() < count) {
    variations.push_back({++made_.at(is_postponed ? 1 : 0), is_postponed});
    scenarios.push_back(scenario_for(variations.back(), failure_.pool()));
  }
  trials_.make(scenarios);
  Frequency& frequency = frequencies_.at(is_postponed ? 1 : 0);
  for (const Variation& each : variations) {
    const RunReport& run = trials_.of(scenario_for(each, failure_.pool()));
    if (failure_.recurs_in(run)) {
      failing_.push_back(each);
      ++frequency.failed;
    } else if (is_postponed && why_not_passed(run).empty()) {
      quiet_.push_back(each);
    }
    if (failure_.recurs_in(run) || failure_.is_absent_from(run)) ++frequency.runs;
  }
}

}  // namespace poolchaos
