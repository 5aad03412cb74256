#pragma once

#include "harness/judge/checks/check.hpp"
#include "harness/result/result_file.hpp"

namespace poolchaos {

/// A history written out by hand, for judging without a network. Times are in seconds.
class Story {
 public:
  /// `timeouts` are the pool's, in milliseconds.
  explicit Story(const Json& timeouts = Json::object(), const Names& capabilities = {"timeouts", "ports"},
                 const Path& spill_folder = {});

  Story& event(double t, const std::string& kind, Json fields = Json::object());
  /// Starts a call of workload "w".
  Story& start(double t);
  /// Starts a call of workload "w", which has its connection at once.
  Story& call(double t, int connection = 1);
  /// These continue the latest call.
  Story& op(double t, const std::string& op, Json fields = Json::object());
  Story& reply(double t, Json fields = Json::object());
  Story& fails(double t, const Json& layer = nullptr, int code = 2013);
  Story& timeout(double t, const std::string& layer);
  Story& done(double t);

  /// Whole calls of one read.
  Story& ok(double start, double end, const std::string& server = "a");
  Story& error(double start, double end);
  Story& hung(double start);

  Story& stall(double from, double to, const Json& doing = nullptr);
  Story& end(double t);

  /// Judges by one check, in a scenario with servers a and b and these further members.
  Finding judge(const std::string& check, const std::string& members = "") const;
  Result judged(const std::string& members) const;
  /// The same, as result.json has it.
  Json result(const std::string& members) const { return as_json(judged(members)); }

  History history;

 private:
  int call_ = 0;
  int operation_ = 0;
  int connection_ = 0;
};

/// Reads and validates a scenario that is shown as "test.json".
Scenario scenario_from(const std::string& text, const Overrides& overrides = {});

void PrintTo(Verdict verdict, std::ostream* out);

}  // namespace poolchaos
