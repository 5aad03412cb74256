#include "harness/experiments/search/shrinking.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

/// By a name that stays the same as the plot shrinks, so that one which failed to help is not tried again.
using Steps = std::vector<std::pair<std::string, Plot>>;

constexpr Duration kEarly = 5s;

Duration round_number(Duration length) {
  if (length <= 0s) return length;
  // Not below it, since a fault that outlasted a timeout should go on doing so.
  Duration reach = length;
  while (rounded_down(reach) < length) reach += length / 50 + 1ms;
  return rounded_down(reach);
}

void round_lengths(Strike& strike) {
  if (strike.lasts) strike.lasts = round_number(*strike.lasts);
  for (const char* key : {"after", "delay"}) {
    if (strike.keys.contains(key))
      strike.keys[key] = written(round_number(parse_duration(strike.keys.value(key, ""))));
  }
}

/// Moves the first fault, and all that comes with it or after it.
void move_onset(Plot& plot, const std::function<Duration(Duration)>& to) {
  if (plot.strikes.empty()) return;
  const Duration onset = std::ranges::min(plot.strikes, {}, &Strike::at).at;
  const Duration shift = to(onset) - onset;
  for (Strike& strike : plot.strikes) strike.at += shift;
  for (Work& work : plot.works) {
    if (work.name == kVictim) work.at = std::max<Duration>(work.at + shift, 0s);
  }
}

class Simpler {
 public:
  explicit Simpler(const Plot& plot) : plot_(plot) {
    // Most failures need no more than the victim, which saves several runs.
    add("only the victim", [](Plot& next) {
      std::erase_if(next.works, [](const Work& work) { return work.name != kVictim; });
      next.crowd = 0;
    });
    for (size_t i = 0; i < plot.strikes.size(); ++i)
      add("without " + to_text(plot.strikes[i].keys),
          [&](Plot& next) { next.strikes.erase(next.strikes.begin() + static_cast<long>(i)); });
    for (const Work& work : plot.works)
      add("without " + work.name, [&](Plot& next) { std::erase(next.works, work); });
    add("no crowd", [](Plot& next) { next.crowd = 0; });
    add("no probes", [](Plot& next) { next.has_probes = false; });
    add(fmt::format("half of {}", plot.crowd), [](Plot& next) { next.crowd /= 2; });
    for (size_t i = 0; i < plot.works.size(); ++i) add_for_work(i);
    add("early",
        [](Plot& next) { move_onset(next, [](Duration onset) { return std::min(onset, kEarly); }); });
    add("round onset", [](Plot& next) { move_onset(next, round_number); });
    for (size_t i = 0; i < plot.strikes.size(); ++i) add_for_strike(i);
  }

  Steps steps;

 private:
  void add(const std::string& name, const std::function<void(Plot&)>& change) {
    Plot next = plot_;
    change(next);
    if (next != plot_ && next.is_fair()) steps.emplace_back(name, next);
  }

  void add_for_work(size_t i) {
    const Work& work = plot_.works[i];
    add("one " + work.name, [&](Plot& next) { next.works[i].workers = 1; });
    if (work.workers > 3)
      add(fmt::format("half of {} {}", work.workers, work.name),
          [&](Plot& next) { next.works[i].workers /= 2; });
    if (work.steps[0] != "read" && work.steps[0] != "write")
      add("plain " + work.name, [&](Plot& next) { next.works[i].steps = Json::array({"write"}); });
    add("round " + work.name, [&](Plot& next) {
      Work& round = next.works[i];
      if (round.every) round.every = round_number(*round.every);
      if (round.name != kVictim || next.strikes.empty()) return;
      const Duration onset = next.strikes.front().at;
      round.at =
          round.at < onset ? onset - rounded_down(onset - round.at) : onset + round_number(round.at - onset);
    });
  }

  void add_for_strike(size_t i) {
    const std::string name = fmt::format(" of {} {}", plot_.strikes[i].kind().name, i);
    for (const char* key : {"flows", "direction", "loss"})
      add(key + name, [&](Plot& next) { next.strikes[i].keys.erase(key); });
    add("lengths" + name, [&](Plot& next) { round_lengths(next.strikes[i]); });
    add("time" + name, [&](Plot& next) {
      const Duration onset = next.strikes.front().at;
      next.strikes[i].at = onset + round_number(next.strikes[i].at - onset);
    });
  }

  const Plot& plot_;
};

}  // namespace

Plot shrunk(Plot plot, size_t at_once, const FirstThatFails& first_that_fails) {
  Names tried;
  while (true) {
    Names names;
    std::vector<Plot> batch;
    for (const Simpler simpler(plot); const auto& [name, next] : simpler.steps) {
      if (batch.size() == at_once || contains(tried, name)) continue;
      names.push_back(name);
      batch.push_back(next);
    }
    if (batch.empty()) return plot;
    if (const auto first = first_that_fails(batch)) {
      plot = batch[*first];
      names.resize(*first + 1);
    }
    tried.insert(tried.end(), names.begin(), names.end());
  }
}

}  // namespace poolchaos
