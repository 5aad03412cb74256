#pragma once

#include "harness/experiments/trials.hpp"
#include "harness/result/budgets.hpp"

namespace poolchaos {

/// The pool that a search is about, and what a healthy run has shown of it.
struct Target {
  /// As a pool file.
  Json pool;
  std::string name;
  std::string engine;
  Budgets budgets;
  /// Of a program, as a scenario's `app`; else null.
  Json app;
  std::string dependency;
  /// None if it has no limit, or does not say.
  std::optional<long long> max_size;
  /// Its limits on waits.
  std::vector<Duration> timeouts;
  /// The idle times and ages at which it acts on a connection.
  std::vector<Duration> timers;
  Names capabilities;
  /// Those of its timeouts that end the wait for a statement's reply.
  std::vector<Duration> reply_timeouts;

  bool lacks(const char* what) const { return contains(named(kEngines, engine).lacks, what); }
  /// Fills in the last five from a run.
  void learn_from(const RunReport& healthy);
};

}  // namespace poolchaos
