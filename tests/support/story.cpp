#include "tests/support/story.hpp"

#include <fmt/format.h>

#include "harness/host/plan.hpp"
#include "harness/judge/judge.hpp"

namespace poolchaos {
namespace {

Scenario story_scenario(const std::string& members) {
  return scenario_from(
      R"({"version": 1, "servers": {"a": {}, "b": {}}, "workload": [{"name": "w", "steps": ["read"]}], )" +
      members + "}");
}

}  // namespace

Story::Story(const Json& timeouts, const Names& capabilities, const Path& spill_folder)
    : history(spill_folder) {
  event(0, "start", {{"driver", {{"capabilities", capabilities}}}, {"effective", {{"timeouts", timeouts}}}});
}

Story& Story::event(double t, const std::string& kind, Json fields) {
  fields["t"] = t;
  fields["event"] = kind;
  EventBatch batch;
  history.add(batch.read(to_text(fields) + "\n").front());
  return *this;
}

Story& Story::start(double t) {
  return event(t, "call_start", {{"call", ++call_}, {"workload", "w"}});
}

Story& Story::call(double t, int connection) {
  if (!history.connections.contains(connection)) {
    event(t, "connection_attempt", {{"connection", connection}, {"server", "a"}});
    event(t, "connection_opened", {{"connection", connection}});
  }
  start(t);
  connection_ = connection;
  return op(t, "acquire").reply(t, {{"connection", connection}});
}

Story& Story::op(double t, const std::string& op, Json fields) {
  fields.update({{"call", call_}, {"id", ++operation_}, {"op", op}});
  if (op != "acquire") fields["connection"] = connection_;
  return event(t, "operation_start", fields);
}

Story& Story::reply(double t, Json fields) {
  fields["call"] = call_;
  return event(t, "operation_end", fields);
}

Story& Story::fails(double t, const Json& layer, int code) {
  return reply(t,
               {{"error", {{"code", code}, {"sqlstate", "HY000"}, {"message", "lost"}, {"layer", layer}}}});
}

Story& Story::timeout(double t, const std::string& layer) {
  return event(t, "timeout", {{"call", call_}, {"layer", layer}});
}

Story& Story::done(double t) {
  return op(t, "release").reply(t).event(t, "call_end", {{"call", call_}});
}

Story& Story::ok(double start, double end, const std::string& server) {
  return hung(start).reply(end, {{"server", server}}).done(end);
}

Story& Story::error(double start, double end) {
  return hung(start).fails(end).done(end);
}

Story& Story::hung(double start) {
  return call(start).op(start, "query", {{"step", "read"}});
}

Story& Story::stall(double from, double to, const Json& doing) {
  Json fields{{"by_s", to - from}};
  if (!doing.is_null()) fields["doing"] = doing;
  return event(to, "late", fields);
}

Story& Story::end(double t) {
  return event(t, "end", {{"reason", "done"}});
}

Finding Story::judge(const std::string& check, const std::string& members) const {
  const Scenario scenario =
      story_scenario(fmt::format(R"("checks": [{}]{}{})", check, members.empty() ? "" : ",", members));
  return make_check(scenario.checks.front(), scenario)->judge(history);
}

Result Story::judged(const std::string& members) const {
  return judge_run(story_scenario(members), history);
}

Scenario scenario_from(const std::string& text, const Overrides& overrides) {
  return load_scenario(Document::parse(text, "test.json"), overrides);
}

void PrintTo(Verdict verdict, std::ostream* out) {
  *out << name_of(verdict);
}

}  // namespace poolchaos
