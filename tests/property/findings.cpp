// Whether the history bears out each finding of a diagnosis.
#include <cmath>
#include <set>

#include "tests/property/oracle.hpp"

namespace poolchaos::property {
namespace {

/// The driver's messages and the packets reach the harness by different ways.
constexpr double kSkew = 0.005;

bool is_near(double one, double other) {
  return std::abs(one - other) <= kSkew;
}

/// A finding, with the wait that the diagnosis was last speaking of.
struct Claim {
  const Record& record;
  const json& finding;
  const json& wait;

  json operator[](const char* key) const { return member(finding, key); }
  double at() const { return finding.at("at_s"); }
  double length() const { return finding.at("length_s"); }
  double wait_start() const { return wait.at("at_s"); }
  double wait_end() const { return wait_start() + wait.at("length_s").get<double>(); }
  const Call& call() const { return record.calls.at(finding.at("call").get<size_t>() - 1); }
  json about(const char* event) const { return {{"event", event}, {"connection", (*this)["connection"]}}; }
  bool happened(const json& like) const { return record.has(like, at() - kSkew, at() + kSkew); }
  bool fault_began_then() const { return is_near(record.installed(finding.at("fault")), at()); }
  /// Whether the fault did that to the connection.
  bool fault_did(const char* event) const {
    json like = about(event);
    like["fault"] = finding.at("fault");
    return record.has(like);
  }
  bool until_is_healing() const {
    return !finding.contains("until_s") || is_near(record.healed(finding.at("fault")), finding.at("until_s"));
  }
  /// The pool file's value for a setting as advice names it, or null.
  json setting() const {
    const std::string name = finding.at("subject");
    if (name.starts_with("timeouts.")) return member(record.pool.at("timeouts"), name.substr(9).c_str());
    return record.pool.value(name, member(record.pool.at("settings"), name.c_str()));
  }
};

/// A wait lies in one operation, from its start or a phase to its end or the next phase.
bool wait_is_real(const Claim& claim) {
  if (!claim.finding.contains("at_s")) return claim.call().operations.empty();
  return any(claim.call().operations, [&](const Operation& operation) {
    json place = operation.is("query") ? json("statement") : operation.request.at("op");
    std::vector<std::pair<double, json>> marks{{operation.start, place}};
    for (const json& notice : operation.notices)
      marks.emplace_back(notice.at("t"), notice.value("phase", place));
    marks.emplace_back(operation.end, json());
    const auto starts = [&](const auto& mark) {
      return is_near(mark.first, claim.at()) && mark.second == claim["subject"];
    };
    const auto ends = [&](const auto& mark) { return is_near(mark.first, claim.at() + claim.length()); };
    return any(marks, starts) && any(marks, ends) &&
           (claim["kind"] != "failed_at_once" || claim.call().outcome == "error");
  });
}

bool network_was_healthy(const Claim& claim) {
  const Call& call = claim.call();
  std::set<json> connections;
  for (const Operation& operation : call.operations) {
    connections.insert(operation.connection());
    for (const json& notice : operation.notices) connections.insert(member(notice, "connection"));
  }
  connections.erase(nullptr);
  return !any(connections, [&](const json& connection) {
    return any(claim.record.find({{"connection", connection}}, call.start, call.end),
               [](const json& event) { return event.contains("fault"); });
  });
}

bool timer_fired(const Claim& claim) {
  const std::string layer = claim["subject"];
  if (layer == "server") return !claim.call().error().is_null();
  const bool own_timeout =
      any(claim.call().operations, [](const Operation& each) { return each.request.contains("timeout_s"); });
  const double room = 0.1 + claim.record.stalled(claim.call().start, claim.at());
  return claim.happened({{"event", "timeout"}, {"call", claim["call"]}, {"layer", layer}}) &&
         ((own_timeout && layer == "statement") ||
          std::abs(claim.length() - claim.record.timeout(layer)) < room);
}

bool closed_as_said(const Claim& claim, const std::vector<json>& ways) {
  const bool opened = claim.record.has(claim.about("connection_opened"));
  return opened == (claim["subject"] != "refused") &&
         any(claim.record.find(claim.about("connection_closed")), [&](const json& closing) {
           return among(closing.at("how"), ways) && is_near(closing.at("t"), claim.at());
         });
}

size_t attempts_between(const Claim& claim, double from, double until) {
  return claim.record.find({{"event", "connection_attempt"}}, from, until).size();
}

/// How many connections calls had borrowed, and not given back, at that time.
int lent_at(const Record& record, double time) {
  int lent = 0;
  for (const Call& call : record.calls) {
    for (const Operation& each : call.operations) {
      if (each.succeeded() && each.end <= time) lent += each.is("acquire") ? 1 : each.is("release") ? -1 : 0;
    }
  }
  return lent;
}

/// A borrower that is opening or validating a connection may count as having it.
bool lent_as_said(const Claim& claim) {
  const auto is_trying_one = [&](const Call& call) {
    return any(call.operations, [&](const Operation& each) {
      return each.is("acquire") && each.end >= claim.at() && !each.notices.empty() &&
             each.notices.front().at("t") <= claim.at();
    });
  };
  const auto trying = std::count_if(claim.record.calls.begin(), claim.record.calls.end(), is_trying_one);
  return any(std::vector{-kSkew, -1e-6, 0.0, kSkew}, [&](double shift) {
    const int lent = lent_at(claim.record, claim.at() + shift);
    return claim["count"] >= lent && claim["count"] <= lent + trying;
  });
}

/// An attempt that was still going on at the start counts too.
bool tried_as_said(const Claim& claim) {
  const Events attempts = claim.record.find({{"event", "connection_attempt"}}, -kNever, claim["until_s"]);
  const auto went_on = [&](const json& attempt) {
    return claim.record.closed(attempt.at("connection")) >= claim.at();
  };
  return claim["count"] > 0 && claim["count"] <= std::count_if(attempts.begin(), attempts.end(), went_on);
}

/// The first packet of a connect or a ping goes before the driver says so, and its loss is part of that wait.
bool was_untouched(const Claim& claim, const json& connection) {
  const json& place = claim.wait.at("subject");
  const double lead = place == "connect" ? kNever : place == "validate" ? kSkew : 0;
  return claim.record.hindrances(connection, claim.wait_start() - lead, claim.wait_end()).empty();
}

const std::map<std::string, bool (*)(const Claim&)> kProofs{
    {"waited", wait_is_real},
    {"failed_at_once", wait_is_real},
    {"no_long_wait", wait_is_real},
    {"network_healthy", network_was_healthy},
    {"fired", timer_fired},
    {"none_held", lent_as_said},
    {"some_held", lent_as_said},
    {"held_by_calls", lent_as_said},
    {"slow_step",
     [](const Claim& c) { return c.record.has({{"call", c.wait.at("call")}, {"length_s", c.length()}}); }},
    {"dropped",
     [](const Claim& c) {
       return c.fault_did("packet_dropped") && c.fault_began_then() && c.until_is_healing();
     }},
    {"held", [](const Claim& c) { return c.fault_did("connection_held") && c.until_is_healing(); }},
    {"forgotten", [](const Claim& c) { return c.happened(c.about("connection_forgotten")); }},
    {"shaped",
     [](const Claim& c) { return c.record.has({{"event", "packets_shaped"}, {"fault", c["fault"]}}); }},
    {"read_only", [](const Claim& c) { return c.fault_began_then(); }},
    {"crashed_since", [](const Claim& c) { return c.fault_began_then(); }},
    {"server_struck", [](const Claim& c) { return c.fault_began_then(); }},
    {"reset_towards_server",
     [](const Claim& c) { return c.fault_did("packet_forged") || c.fault_did("packet_dropped"); }},
    {"discarded", [](const Claim& c) { return c.happened(c.about("connection_discarded")); }},
    {"attempts",
     [](const Claim& c) {
       return c["count"] ==
              c.record.find({{"event", "call_retry"}, {"call", c["call"]}}, -kNever, c.record.end).size() + 1;
     }},
    {"opened_for_others",
     [](const Claim& c) { return attempts_between(c, c.at() - kSkew, c.wait_end() + kSkew) >= c["count"]; }},
    {"lookup_failed",
     [](const Claim& c) { return c.happened({{"event", "dns"}, {"failure", c["subject"]}}); }},
    {"older_than_move",
     [](const Claim& c) {
       return c.fault_began_then() && c.record.time_of(c.about("connection_attempt")) < c.at() + kSkew;
     }},
    {"server_closed", [](const Claim& c) { return closed_as_said(c, {"server_closed", "server_reset"}); }},
    {"firewall_reset", [](const Claim& c) { return closed_as_said(c, {"firewall_reset"}); }},
    {"kernel_had_given_up", [](const Claim& c) { return closed_as_said(c, {"kernel_gave_up"}); }},
    {"connection_untouched", [](const Claim& c) { return was_untouched(c, c["connection"]); }},
    {"other_connection_unanswered",
     [](const Claim& c) {
       return was_untouched(c, c.wait.at("connection")) &&
              !c.record.hindrances(c["connection"], -kNever, kNever).empty();
     }},
    {"no_timeout", [](const Claim& c) { return c.record.timeout(c["subject"]) == kNever; }},
    {"none_fired",
     [](const Claim& c) {
       return !c.record.has({{"event", "timeout"}, {"call", c["call"]}}, -kNever, c.record.end);
     }},
    {"outlasted_timeout", [](const Claim& c) { return c.wait.at("length_s") > c.length(); }},
    {"tried_to_open", tried_as_said},
    {"no_attempt",
     [](const Claim& c) { return attempts_between(c, c.wait_start() + kSkew, c.wait_end() - kSkew) == 0; }},
    {"never_tried_again",
     [](const Claim& c) { return attempts_between(c, c.at() + kSkew, c.record.end) == 0; }},
    {"still_opening", [](const Claim& c) { return c.happened(c.about("connection_attempt")); }},
    {"attempt_timed_out",
     [](const Claim& c) {
       const double lived =
           c.record.closed(c["connection"]) - c.record.time_of(c.about("connection_attempt"));
       return is_near(lived, c.length()) &&
              std::abs(lived - c.record.timeout("connect")) < 0.1 + c.record.stalled(0, kNever);
     }},
    {"abandoned",
     [](const Claim& c) { return c["count"] <= c.record.find({{"op", "abandon"}}, -kNever, c.at()).size(); }},
    {"sessions",
     [](const Claim& c) {
       return c.happened({{"event", "server_sample"}, {"server", c["subject"]}, {"sessions", c["count"]}});
     }},
    {"short_of_places",
     [](const Claim& c) {
       return c.record.has({{"wanted", c["of"]}, {"borrowed", c["of"].get<int>() - c["count"].get<int>()}});
     }},
    {"set", [](const Claim& c) { return c.setting().is_null(); }},
    {"already_set", [](const Claim& c) { return !c.setting().is_null(); }},
    {"shorten", [](const Claim& c) { return !c.setting().is_null(); }},
};

}  // namespace

void compare_findings(const Record& record, const json& check, Opinion& opinion) {
  json wait;
  for (const json& finding : check.value("findings", json::array())) {
    const std::string told =
        finding.dump() + " in " + check.value("name", "") + ": " + check.value("diagnosis", "");
    if (among(finding.at("kind"), {"waited", "failed_at_once", "no_long_wait"})) wait = finding;
    // That nobody asked for a name after it had moved is the pool's doing, and no blame on the move.
    if (finding.contains("fault") &&
        !among(finding.at("kind"), {"older_than_move", "stale_address", "within_ttl"})) {
      const json& fault = record.result.at("faults").at(finding.at("fault").get<size_t>());
      opinion.expect(fault.at("hit") != false, "blame", told);
    }
    const auto proof = kProofs.find(finding.at("kind"));
    if (proof == kProofs.end()) {
      ++opinion.compared["findings open"];
    } else {
      opinion.expect(proof->second({record, finding, wait}), "findings decided", told);
    }
  }
}

}  // namespace poolchaos::property
