#pragma once

#include <random>

#include "harness/experiments/search/test_case.hpp"

namespace poolchaos {

/// Draws fair test cases. The same seed and the same questions give the same ones.
class Generator {
 public:
  /// If `is_guided`, it begins with late replies, takes the kinds of fault in turn, and aims at the pool's
  /// timers and timeouts.
  Generator(const Target& target, std::seed_seq& seed, bool is_guided);

  TestCase fresh();
  /// With one part drawn again, added or taken out.
  TestCase near(const TestCase& test_case);
  /// From 0 to below `count`.
  size_t below(size_t count) { return random_() % count; }

 private:
  bool one_in(size_t count) { return below(count) == 0; }
  Json one_of(const Json& choices) { return choices.at(below(choices.size())); }
  /// Each order of magnitude is as likely as any other.
  Duration between(Duration least, Duration most);
  /// Just short of one of those lengths or just beyond it, half of the time when guided.
  std::optional<Duration> aimed_at(const std::vector<Duration>& lengths);

  Duration fault_length();
  const FaultKind& next_kind(bool in_turn);
  Json own_keys(const FaultKind& kind);
  /// One fault, or two that belong together.
  void add_promotion(TestCase& test_case, Duration at);
  void add_faults(TestCase& test_case, Duration at, bool in_turn);
  void add_later_faults(TestCase& test_case);
  Json steps();
  long long many();
  /// Replaces the victim, and has the first fault meet it.
  void set_victim(TestCase& test_case);
  void set_background(TestCase& test_case);
  void finish(TestCase& test_case);
  /// A reply that comes just after that timeout has fired. A pool that keeps the connection gives it to the
  /// next caller, and chance alone seldom draws this.
  TestCase late_reply(Duration timeout);

  const Target& target_;
  std::mt19937_64 random_;
  bool is_guided_;
  /// How long a slow step takes: far within the budget, even on a poor link.
  Duration slow_;
  std::vector<const FaultKind*> kinds_;
  std::vector<const FaultKind*> not_yet_drawn_;
  size_t failovers_ = 0;
  size_t late_replies_ = 0;
};

}  // namespace poolchaos
