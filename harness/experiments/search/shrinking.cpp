#include "harness/experiments/search/shrinking.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

/// By a name that stays the same as the test case shrinks, so that one which failed to help is not tried
/// again.
using Steps = std::vector<std::pair<std::string, TestCase>>;

constexpr Duration kEarly = 5s;

Duration round_number(Duration length) {
  if (length <= 0s) return length;
  // Not below it, since a fault that outlasted a timeout should go on doing so.
  Duration reach = length;
  while (rounded_down(reach) < length) reach += length / 50 + 1ms;
  return rounded_down(reach);
}

void round_lengths(PlannedFault& fault) {
  if (fault.lasts) fault.lasts = round_number(*fault.lasts);
  for (const char* key : {"after", "delay"}) {
    if (fault.keys.contains(key))
      fault.keys[key] = written(round_number(parse_duration(fault.keys.value(key, ""))));
  }
}

/// Moves the first fault, and all that comes with it or after it.
void move_onset(TestCase& test_case, const std::function<Duration(Duration)>& to) {
  if (test_case.faults.empty()) return;
  const Duration onset = std::ranges::min(test_case.faults, {}, &PlannedFault::at).at;
  const Duration shift = to(onset) - onset;
  for (PlannedFault& fault : test_case.faults) fault.at += shift;
  for (Work& work : test_case.works) {
    if (work.name == kVictim) work.at = std::max<Duration>(work.at + shift, 0s);
  }
}

class Simpler {
 public:
  explicit Simpler(const TestCase& test_case) : test_case_(test_case) {
    // Most failures need no more than the victim, which saves several runs.
    add("only the victim", [](TestCase& next) {
      std::erase_if(next.works, [](const Work& work) { return work.name != kVictim; });
      next.crowd = 0;
    });
    for (size_t i = 0; i < test_case.faults.size(); ++i)
      add("without " + to_text(test_case.faults[i].keys),
          [&](TestCase& next) { next.faults.erase(next.faults.begin() + static_cast<long>(i)); });
    for (const Work& work : test_case.works)
      add("without " + work.name, [&](TestCase& next) { std::erase(next.works, work); });
    add("no crowd", [](TestCase& next) { next.crowd = 0; });
    add("no probes", [](TestCase& next) { next.has_probes = false; });
    add(fmt::format("half of {}", test_case.crowd), [](TestCase& next) { next.crowd /= 2; });
    for (size_t i = 0; i < test_case.works.size(); ++i) add_for_work(i);
    add("early",
        [](TestCase& next) { move_onset(next, [](Duration onset) { return std::min(onset, kEarly); }); });
    add("round onset", [](TestCase& next) { move_onset(next, round_number); });
    for (size_t i = 0; i < test_case.faults.size(); ++i) add_for_fault(i);
  }

  Steps steps;

 private:
  void add(const std::string& name, const std::function<void(TestCase&)>& change) {
    TestCase next = test_case_;
    change(next);
    if (next != test_case_ && next.is_fair()) steps.emplace_back(name, next);
  }

  void add_for_work(size_t i) {
    const Work& work = test_case_.works[i];
    add("one " + work.name, [&](TestCase& next) { next.works[i].workers = 1; });
    if (work.workers > 3)
      add(fmt::format("half of {} {}", work.workers, work.name),
          [&](TestCase& next) { next.works[i].workers /= 2; });
    if (work.steps[0] != "read" && work.steps[0] != "write")
      add("plain " + work.name, [&](TestCase& next) { next.works[i].steps = Json::array({"write"}); });
    add("round " + work.name, [&](TestCase& next) {
      Work& round = next.works[i];
      if (round.every) round.every = round_number(*round.every);
      if (round.name != kVictim || next.faults.empty()) return;
      const Duration onset = next.faults.front().at;
      round.at =
          round.at < onset ? onset - rounded_down(onset - round.at) : onset + round_number(round.at - onset);
    });
  }

  void add_for_fault(size_t i) {
    const std::string name = fmt::format(" of {} {}", test_case_.faults[i].kind().name, i);
    for (const char* key : {"flows", "direction", "loss"})
      add(key + name, [&](TestCase& next) { next.faults[i].keys.erase(key); });
    add("lengths" + name, [&](TestCase& next) { round_lengths(next.faults[i]); });
    add("time" + name, [&](TestCase& next) {
      const Duration onset = next.faults.front().at;
      next.faults[i].at = onset + round_number(next.faults[i].at - onset);
    });
  }

  const TestCase& test_case_;
};

}  // namespace

TestCase shrunk(TestCase test_case, size_t at_once, const FirstThatFails& first_that_fails) {
  Names tried;
  while (true) {
    Names names;
    std::vector<TestCase> batch;
    for (const Simpler simpler(test_case); const auto& [name, next] : simpler.steps) {
      if (batch.size() == at_once || contains(tried, name)) continue;
      names.push_back(name);
      batch.push_back(next);
    }
    if (batch.empty()) return test_case;
    if (const auto first = first_that_fails(batch)) {
      test_case = batch[*first];
      names.resize(*first + 1);
    }
    tried.insert(tried.end(), names.begin(), names.end());
  }
}

}  // namespace poolchaos
