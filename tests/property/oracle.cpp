#include "tests/property/oracle.hpp"

#include "tests/property/reading.hpp"

namespace poolchaos::property {
namespace {

constexpr double kMostLateness = 0.1;

const std::map<std::string, Verdicts (Reading::*)(const json&) const> kJudges{
    {"bounded", &Reading::bounded},
    {"succeeds", &Reading::succeeds},
    {"outcome", &Reading::outcome},
    {"timeout_order", &Reading::timeout_order},
    {"served_by", &Reading::served_by},
    {"recovers", &Reading::recovers},
    {"cancelled", &Reading::cancelled},
    {"writes_intact", &Reading::writes_intact},
    {"server_connections", &Reading::server_connections},
    {"capacity", &Reading::capacity},
    {"clean_shutdown", &Reading::clean_shutdown}};

/// Whether the run was not the scenario as written. It takes `hit` from the result, where compare_faults
/// has checked it.
bool is_spoilt(const Record& record) {
  for (size_t i = 0; i < record.faults.size(); ++i) {
    if (record.installed(i) == kNever) return true;
    if (record.faults[i].value("must_hit", false) && record.result.at("faults").at(i).at("hit") != true)
      return true;
  }
  return any(record.events, [](const json& event) {
    const json& kind = event.at("event");
    return among(kind, {"fault_failed", "spoilt"}) ||
           (kind == "end" && !among(event.at("reason"), {"done", "duration"})) ||
           (kind == "late" && event.contains("doing") && event.at("by_s") > kMostLateness);
  });
}

Verdicts allowed_for(const Record& record, const json& check) {
  Verdicts allowed;
  for (const int lean : {-1, 0, 1})
    allowed = either(allowed, std::invoke(kJudges.at(check.at("kind")), Reading{record, lean}, check));
  const bool disturbed = any(
      record.calls, [&](const Call& call) { return record.stalled(call.start, call.end) > kMostLateness; });
  if ((allowed.size() > 1 && record.has({{"event", "late"}})) || (allowed.contains("fail") && disturbed))
    allowed.insert("unknown");
  return allowed;
}

void compare_verdicts(const Record& record, Opinion& opinion) {
  const bool spoilt = is_spoilt(record);
  const json& reason = record.result.at("not_judged");
  opinion.expect(spoilt == !reason.is_null(), "runs", "not_judged is " + reason.dump());
  Verdicts overall;
  const json& checks = record.scenario.at("checks");
  for (size_t i = 0; i < checks.size(); ++i) {
    const json& stated = record.result.at("checks").at(i);
    const std::string verdict = stated.at("verdict");
    const Verdicts allowed = spoilt ? kUnknown : allowed_for(record, checks[i]);
    const std::string told = checks[i].dump() + " is " + verdict + " (" + stated.value("message", "") + ")";
    const std::string topic = spoilt ? "spoilt" : allowed.size() > 1 ? "open" : "decided " + *allowed.begin();
    opinion.expect(allowed.contains(verdict), "verdicts " + topic, told + ", not " + json(allowed).dump());
    opinion.expect(stated.dump().find("broke down") == std::string::npos, "messages",
                   told + ", and broke down");
    opinion.expect((verdict == "fail") == stated.contains("diagnosis"), "messages",
                   told + ", but a diagnosis goes with every failure and nothing else");
    compare_findings(record, stated, opinion);
    overall = worst(overall, {verdict});
  }
  opinion.expect(overall.contains(record.result.at("verdict")), "messages",
                 "the run's verdict is not the worst");
}

}  // namespace

void Opinion::expect(bool holds, const std::string& topic, const std::string& otherwise) {
  ++compared[topic];
  if (!holds) disagreements.push_back(topic + ": " + otherwise);
}

Opinion second_opinion(const Record& record) {
  Opinion opinion;
  compare_verdicts(record, opinion);
  compare_faults(record, opinion);
  compare_workloads(record, opinion);
  return opinion;
}

}  // namespace poolchaos::property
