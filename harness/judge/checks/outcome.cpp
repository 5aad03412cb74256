#include <algorithm>

#include "harness/judge/checks/check.hpp"
#include "harness/judge/checks/standstill.hpp"
#include "harness/judge/diagnosis/call_story.hpp"
#include "harness/judge/diagnosis/network_story.hpp"

namespace poolchaos {
namespace {

/// Pools may close a connection on another thread, a little after its release.
constexpr Duration kTimeToDiscard = 250ms;

/// Whether a fault that was in force at the end may be what kept the pool from lending.
bool ended_under_a_fault(const History& history) {
  return std::ranges::any_of(history.faults,
                             [](const auto& each) { return !each.second.healed && each.second.packets > 0; });
}

const Operation* last_with_connection(const Call& call) {
  const auto found = std::find_if(call.operations.rbegin(), call.operations.rend(),
                                  [](const Operation& each) { return each.connection.has_value(); });
  return found == call.operations.rend() ? nullptr : &*found;
}

/// "reused", "discarded", "abandoned" or "never lent again": what became of the last connection that the call
/// held. None if that cannot be told.
std::optional<std::string> connection_fate(const History& history, const Call& call) {
  const Operation* last_use = last_with_connection(call);
  if (last_use == nullptr || !call.end || !history.wire_is_whole) return std::nullopt;
  const Connection& connection = history.connections.at(*last_use->connection);
  // A later call that only tries the connection, in validation, still shows that the pool had kept it.
  if (connection.call != call.id) return "reused";
  if (last_use->op == "abandon") return "abandoned";
  const Duration decided = *call.end + kTimeToDiscard;
  // A server may answer the pool's goodbye by closing first.
  const bool said_goodbye =
      connection.closed_how == "server_closed" && connection.awaited_since >= call.operations.back().start;
  const bool closed_by_pool =
      (connection.closed_how.starts_with("client_") || said_goodbye) && connection.closed <= decided;
  if (closed_by_pool || (connection.discarded && connection.discarded <= decided)) return "discarded";
  // Once the other end has closed, the wire no longer shows what the pool does.
  if (history.elapsed < decided || (connection.closed && connection.closed <= decided)) return std::nullopt;
  if (!history.reuse || !history.reuse->withheld.contains(*last_use->connection)) return "reused";
  return ended_under_a_fault(history) ? std::nullopt : std::optional("never lent again");
}

/// Every call ends in the stated way.
class Outcome : public Check {
 public:
  Outcome(const CheckSpec& spec, const Scenario& scenario) : Check(spec, scenario) {
    if (const auto error = source_.find("error")) {
      for (const Json& each : error->json())
        errors_.push_back(each.is_string() ? each.get<std::string>() : to_text(each));
      if (is_.value_or("error") != "error") error->fail(fmt::format("a call that is {} has no error", *is_));
      is_ = "error";
    }
    if (!is_ && !at_least_ && !at_most_ && !connection_) {
      source_.fail(R"(say what to expect, with "is", "at_least", "at_most", "error" or "connection")");
    }
    if (at_least_ && at_most_ && *at_least_ > *at_most_) source_.at("at_most").fail("is below \"at_least\"");
    if (is_ == "hung" && connection_) source_.at("connection").fail("a hung call still holds its connection");
  }

  void add_needs(Needs& needs) const override {
    if (!connection_) return;
    needs.linger = std::max(needs.linger, kTimeToDiscard);
    needs.probe_reuse = true;
  }

  Sight sight() const override { return connection_ ? Sight::inside_of_pool : Sight::own_calls; }

  bool counts_successes() const override { return is_ == "ok"; }

  Finding judge(const History& history) const override {
    const auto unfinished = standstills(history);
    const Call* last = nullptr;
    const auto judge_call = [&](const Call& call) {
      const bool is_decided =
          call.end || (is_ == "hung" && (at_least_ || unfinished.at(call.id) != Standstill::cut_off));
      Finding finding = is_decided ? judge_finished(history, call) : judge_unfinished(history, call);
      if (finding.verdict == Verdict::pass) last = &call;
      return finding;
    };
    Finding finding = judge_each(history, judge_call, [&](size_t count) {
      const std::string kept = connection_ ? "; the connection was " + *connection_ : "";
      return count == 1 ? fmt::format("the call {}{}", fate(history, *last), kept)
                        : fmt::format("{} came out as stated; the last {}{}", every_call(count),
                                      fate(history, *last), kept);
    });
    finding.limit = at_most_;
    return finding;
  }

  Facts explain(const Inquiry& inquiry, const Finding& finding) const override {
    const History& history = inquiry.history;
    const Call& call = *finding.call;
    const Operation* last_use = last_with_connection(call);
    if (connection_ != "reused" || last_use == nullptr || !call.end) return Check::explain(inquiry, finding);
    const int id = *last_use->connection;
    const Facts fate =
        history.reuse && history.reuse->withheld.contains(id)
            ? Facts{{.kind = &says::kNeverLentAgain, .connection = id, .count = history.reuse->borrowed}}
            : tell_discard(history, id, *call.end + kLeastTolerance);
    if (fate.empty()) return Check::explain(inquiry, finding);
    Facts facts = tell_call(inquiry, call, Telling::facts_alone);
    if (facts.back().kind != fate.back().kind) append(facts, fate);
    return facts;
  }

 private:
  Finding judge_unfinished(const History& history, const Call& call) const {
    if (took_at_most(history, call.start, history.elapsed, at_most_.value_or(Duration::max())) ==
        Verdict::pass)
      return {Verdict::unknown, unfinished_fate(history, call)};
    return in_time(history, call.start, history.elapsed, *at_most_,
                   fmt::format("{}; expected at most {}", fate(history, call), describe(*at_most_)));
  }

  Finding judge_finished(const History& history, const Call& call) const {
    const auto expected = [&](const std::string& what) {
      return fmt::format("{}; expected {}", fate(history, call), what);
    };
    if (is_ && call.outcome() != is_) return against(history, call, expected(*is_));
    if (!errors_.empty() && !contains(errors_, call.error->sqlstate.value_or("")) &&
        !contains(errors_, call.error->code ? std::to_string(*call.error->code) : "")) {
      return against(history, call, expected("error " + join(errors_, " or ")));
    }

    std::vector<Finding> findings{{Verdict::pass}};
    const Duration end = call.end.value_or(history.elapsed);
    if (at_most_) {
      findings.push_back(
          in_time(history, call.start, end, *at_most_, expected("at most " + describe(*at_most_))));
    }
    if (at_least_) {
      const Verdict verdict = took_at_least(history, call.start, end, *at_least_);
      const std::string message = expected("at least " + describe(*at_least_));
      const bool cut_short = verdict == Verdict::fail && !call.end;
      findings.push_back(cut_short ? Finding{Verdict::unknown, message + ", but the run ended"}
                                   : timing(verdict, message));
    }
    if (connection_) findings.push_back(judge_connection(history, call));
    return *std::max_element(findings.begin(), findings.end(), [](const Finding& left, const Finding& right) {
      return left.verdict < right.verdict;
    });
  }

  Finding judge_connection(const History& history, const Call& call) const {
    const auto kept = connection_fate(history, call);
    if (!kept) return {Verdict::unknown, "left no sign of what became of its connection"};
    if (kept == connection_) return {Verdict::pass};
    return against(history, call, fmt::format("had its connection {}; expected {}", *kept, *connection_));
  }

  std::optional<Duration> at_least_ = source_.duration_at("at_least");
  std::optional<Duration> at_most_ = source_.duration_at("at_most");
  std::optional<std::string> is_ = member<std::string>(source_.json(), "is");
  std::optional<std::string> connection_ = member<std::string>(source_.json(), "connection");
  /// Codes and SQLSTATEs, any of which will do.
  Names errors_;
};

const KnownCheck kOutcome("outcome", construct_check<Outcome>);

}  // namespace
}  // namespace poolchaos
