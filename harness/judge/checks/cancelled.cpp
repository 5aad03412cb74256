#include <algorithm>
#include <span>

#include "harness/judge/checks/check.hpp"
#include "harness/judge/diagnosis/advice.hpp"
#include "harness/judge/diagnosis/call_story.hpp"

namespace poolchaos {
namespace {

/// A statement or transaction that its caller gave up on, and when.
struct Abandoned {
  const Operation* operation;
  Duration at;
};

std::vector<Abandoned> abandoned_work(const History& history, const Call& call) {
  std::vector<Abandoned> found;
  for (const Operation& operation : call.operations) {
    const Operation* exchange =
        operation.op == "http" && operation.error ? history.exchange_of(operation) : nullptr;
    if (exchange != nullptr && exchange->op == "query" &&
        (!exchange->succeeded() || exchange->end > operation.end) &&
        (exchange->error == nullptr || !exchange->error->is_bad_sql()))
      found.push_back({exchange, *operation.end});
    if (operation.op == "abandon" && operation.in_transaction) found.push_back({&operation, operation.start});
    if (operation.op != "query" && operation.op != "execute" && operation.op != "commit") continue;
    const auto timed_out = std::find_if(call.fired.begin(), call.fired.end(), [&](const Firing& firing) {
      return firing.at >= operation.start && firing.at <= operation.end.value_or(history.elapsed);
    });
    const bool lost = operation.connection &&
                      history.connections.at(*operation.connection).closed <= operation.end &&
                      history.connections.at(*operation.connection).closed;
    const bool has_timeout =
        timed_out != call.fired.end() || (operation.in_transaction && !call.fired.empty());
    // An error that the server itself sent, such as bad SQL, abandons nothing.
    if (operation.error && !operation.error->is_bad_sql() && (has_timeout || lost || !call.fired_is_known))
      found.push_back({&operation, *operation.end});
    if (!operation.end && timed_out != call.fired.end()) found.push_back({&operation, timed_out->at});
  }
  return found;
}

/// Whether other work may have had that connection while the sample was taken.
bool is_lent_again(const History& history, const Call& call, const Abandoned& work,
                   const ServerSample& sample) {
  const auto exchanges = history.exchanges.all();
  for (auto later = std::ranges::upper_bound(exchanges, work.at, {}, &Operation::start);
       later != exchanges.end() && (*later).start <= sample.answered; ++later) {
    if ((*later).connection == work.operation->connection) return true;
  }
  return history.calls.any_during(sample.asked, sample.answered, [&](const Call& other) {
    const auto has_it = [&](const Operation& operation) {
      return operation.op == "acquire" && operation.connection == work.operation->connection &&
             operation.start <= sample.answered && operation.end >= work.at &&
             (&other != &call || operation.id > work.operation->id);
    };
    return std::ranges::any_of(other.operations, has_it);
  });
}

/// What a caller gave up on is gone from the server in time, by the server's own account.
class Cancelled : public Check {
 public:
  Cancelled(const CheckSpec& spec, const Scenario& scenario) : Check(spec, scenario) {
    scenario.require_own_servers(source_, spec.kind->name);
  }

  void add_needs(Needs& needs) const override { needs.follow_abandoned_work.push_back(within_); }

  /// Only a request shows when a caller gave up.
  Sight sight() const override { return Sight::statements; }

  Finding judge(const History& history) const override {
    const auto judge_call = [&](const Call& call) {
      std::optional<Finding> worst;
      for (const Abandoned& work : abandoned_work(history, call)) {
        const auto& connection = work.operation->connection;
        for (const std::string& server :
             connection ? Names{history.connections.at(*connection).server} : servers_) {
          const Finding finding = judge_on(server, history, call, work);
          if (!worst || finding.verdict > worst->verdict) worst = finding;
        }
      }
      return worst;
    };
    return judge_each(history, judge_call, [&](size_t count) {
      return fmt::format("what {} gave up on was gone from the server within {}", every_call(count),
                         describe(within_));
    });
  }

  Facts explain_pool(const Inquiry& inquiry, const Finding& finding) const override {
    const Call& call = *finding.call;

    if (call.error == nullptr && call.operations.back().op == "abandon") {
      Facts facts{{.kind = &says::kLeftTransaction, .call = call.id}};
      append(facts, advise_server_timeouts(inquiry));
      return facts;
    }
    Facts facts = tell_call(inquiry, call, Telling::facts_alone);
    const Names fired = call.fired_layers();
    if (call.ended_by == "socket" && call.fired_is_known && !contains(fired, "statement") &&
        !contains(fired, "transaction") &&
        std::ranges::any_of(facts, [](const Fact& each) { return each.kind == &says::kHealthy; })) {
      const Settings& settings = inquiry.settings;
      append(facts, {{&says::kWentOnWorking},
                     {.kind = settings.is_set("statement") ? &says::kShortenBelow : &says::kSetBelow,
                      .subject = settings.name("statement"),
                      .other = settings.name("socket"),
                      .role = "statement"}});
    } else {
      facts.push_back({&says::kNoCancelTookEffect});
      if (!scenario_.engine_kind().protocol().has_blocking_commands ||
          std::ranges::any_of(call.operations, &Operation::in_transaction))
        append(facts, advise_server_timeouts(inquiry));
    }
    return facts;
  }

 private:
  Finding judge_on(const std::string& server, const History& history, const Call& call,
                   const Abandoned& work) const {
    const Operation& operation = *work.operation;
    const Duration deadline = work.at + within_;
    // Then nothing else can be mistaken for it.
    const bool is_known_by_number = operation.step == "slow" && !operation.in_transaction &&
                                    scenario_.engine_kind().protocol().speaks_sql;
    // Whether the server showed it gone in time. A statement that a fault held up can still arrive after
    // that.
    bool gone = false;
    const auto first = std::ranges::lower_bound(history.samples, work.at, {}, &ServerSample::answered);
    for (const ServerSample& sample : std::span(first, history.samples.end())) {
      if (sample.server != server || sample.asked < work.at) continue;
      const auto is_there = [&](const BusySession& session) { return session.operation == operation.id; };
      const auto may_be_it = [&](const BusySession& session) {
        return (!operation.connection || session.connection == operation.connection) &&
               (operation.in_transaction || !session.operation);
      };
      const auto suspect = std::find_if(sample.busy.begin(), sample.busy.end(), may_be_it);
      const bool running = std::any_of(sample.busy.begin(), sample.busy.end(), is_there);
      if (!running && (suspect == sample.busy.end() || is_known_by_number)) {
        gone = gone || sample.answered <= deadline + kSampleTime;
        if (history.faults.empty() || sample.asked >= deadline) break;
        continue;
      }
      const bool is_sure = running || (operation.connection && !is_lent_again(history, call, work, sample));
      gone = gone && !is_sure;
      if (is_sure && sample.asked >= deadline) {
        return failure_at(
            sample.answered,
            fmt::format("gave up at {}, but {} later server {} still {}", describe(work.at),
                        describe(sample.asked - work.at), server,
                        running || suspect->running ? "ran its statement" : "held its transaction"));
      }
      if (sample.asked >= deadline) break;
    }
    const bool may_yet_arrive = history.elapsed < deadline && operation.connection &&
                                !history.connections.at(*operation.connection).hits.empty();
    if (gone && !may_yet_arrive) return {Verdict::pass};
    return {
        Verdict::unknown,
        fmt::format("gave up at {}, but what server {} said does not show whether the work was gone {} later",
                    describe(work.at), server, describe(within_))};
  }

  Duration within_ = source_.at("within").duration();
  Names servers_ = scenario_.usual_scope();
};

const KnownCheck kCancelled("cancelled", construct_check<Cancelled>);

}  // namespace
}  // namespace poolchaos
