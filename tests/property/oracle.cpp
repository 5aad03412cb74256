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

/// Whether a fault never began, or has must_hit and hit nothing. It takes `hit` from the result, where
/// compare_faults has checked it.
bool lacks_a_fault(const Record& record) {
  for (size_t i = 0; i < record.faults.size(); ++i) {
    if (record.installed(i) == kNever) return true;
    if (record.faults[i].value("must_hit", false) && record.result.at("faults").at(i).at("hit") != true)
      return true;
  }
  return false;
}

bool has_broken_down(const Record& record) {
  return any(record.events, [](const json& event) {
    const json& kind = event.at("event");
    return among(kind, {"fault_failed", "spoilt"}) ||
           (kind == "end" && !among(event.at("reason"), {"done", "duration", "stopped"})) ||
           (kind == "late" && event.contains("doing") && event.at("by_s") > kMostLateness);
  });
}

bool is_way_out(const json& fault) {
  return among(fault.at("kind"), {"dns_flip", "notify"});
}

/// What a pass becomes, given the faults that hit nothing.
Verdicts worth_of_a_pass(const Record& record, const json& check) {
  const json& outcomes = record.result.at("faults");
  const auto was_a_test = [](const json& each) { return each.at("hit") == true || each.contains("escaped"); };
  const bool is_undecided = any(outcomes, [](const json& each) { return each.at("hit").is_null(); });
  Verdicts worth = kPass;
  for (size_t i = 0; i < record.faults.size(); ++i) {
    const json& fault = record.faults[i];
    if (was_a_test(outcomes[i]) || fault.contains("must_hit") ||
        (is_way_out(fault) && any(outcomes, was_a_test)) ||
        (check.contains("until") && seconds(check, "until") <= record.installed(i)))
      continue;
    if (fault.at("kind") == "dns_flip" && record.has({{"event", "connection_attempt"}}, record.installed(i),
                                                     std::min(record.healed(i), record.end)))
      continue;
    const bool is_open =
        outcomes[i].at("hit").is_null() || (is_way_out(fault) && (is_undecided || outcomes.size() > 1));
    if (!is_open) return kUnknown;
    worth = either(kPass, kUnknown);
  }
  return worth;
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

/// Nothing passes in a run that was not the scenario as written. A hang stands if only a harmful fault was
/// lacking.
Verdicts allowed_if_spoilt(const Record& record, const json& check) {
  const Verdicts otherwise = allowed_for(record, check);
  if (!otherwise.contains("fail")) return kUnknown;
  const bool is_certain =
      check.at("kind") == "bounded" && !has_broken_down(record) && !any(record.faults, is_way_out);
  return is_certain && otherwise == kFail ? kFail : either(kFail, kUnknown);
}

Verdicts allowed_if_whole(const Record& record, const json& check) {
  Verdicts allowed = allowed_for(record, check);
  return allowed.erase("pass") > 0 ? either(allowed, worth_of_a_pass(record, check)) : allowed;
}

void compare_verdicts(const Record& record, Opinion& opinion) {
  const bool spoilt = lacks_a_fault(record) || has_broken_down(record);
  const json& reason = record.result.at("not_judged");
  opinion.expect(spoilt == !reason.is_null(), "runs", "not_judged is " + reason.dump());
  Verdicts overall;
  const json& checks = record.scenario.at("checks");
  for (size_t i = 0; i < checks.size(); ++i) {
    const json& stated = record.result.at("checks").at(i);
    const std::string verdict = stated.at("verdict");
    const Verdicts allowed = (spoilt ? allowed_if_spoilt : allowed_if_whole)(record, checks[i]);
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
