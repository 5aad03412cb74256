#pragma once

#include "harness/judge/run_report.hpp"

namespace poolchaos {

/// One pool's runs of one scenario: a single run, or its repeats.
struct Contender {
  std::string pool;
  std::vector<const RunReport*> runs;
  /// The worst over the runs, as a whole and by check. A name that several checks share gets " (2)" and so
  /// on.
  std::string verdict;
  std::map<std::string, std::string> checks;
  /// The checks whose verdict was not the same each time.
  Names flaky;
  /// Why a run could not be judged at all, if one could not.
  std::string not_judged;
  /// One figure for each run, in rising order. Runs that did not recover have none.
  std::vector<double> longest_s;
  std::vector<double> recovery_s;
  /// The most of any run.
  long long errors = 0;
  long long hung = 0;
  long long peak_connections = 0;
};

/// The pools that ran the same scenario content on the same engine and clock.
struct Contest {
  std::string scenario;
  std::string engine;
  std::string clock;
  /// The scenario without its pools and what concerns only them.
  nlohmann::json content;
  std::vector<Contender> contenders;
  /// The settings that differ, each with a value for each contender; empty where one has none.
  std::vector<std::pair<std::string, Names>> settings;
};

struct Comparison {
  std::vector<Contest> contests;
  /// What could not be compared, and why.
  Names notes;
  /// Against a baseline, if there is one.
  Names regressions;
  bool has_baseline = false;
  bool baseline_is_whole = true;
};

/// Of figures in rising order, of which there is at least one.
inline double median(const std::vector<double>& figures) {
  return (figures[figures.size() / 2] + figures[(figures.size() - 1) / 2]) / 2;
}

}  // namespace poolchaos
