#include "harness/judge/checks/standstill.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

/// By how much a workload's operations of one kind have outlasted their planned length and still succeeded.
struct Precedent {
  Duration latest{};
  /// The lesser of the last two, so that one long wait excuses nothing.
  Duration usual{};
  Duration longest{};
};

using OperationKind = std::tuple<const std::string*, const std::string*, const std::string*>;

OperationKind kind_of(const Call& call, const Operation& operation) {
  return {&call.workload.text(), &operation.op.text(), &operation.step.text()};
}

std::map<OperationKind, Precedent> precedents_in(const History& history) {
  std::map<OperationKind, Precedent> precedents;
  for (const Call& call : history.calls.all()) {
    for (const Operation& operation : call.operations) {
      if (!operation.succeeded()) continue;
      const Duration overrun = std::max<Duration>(*operation.end - operation.start - operation.planned(), 0s);
      Precedent& so_far = precedents.try_emplace(kind_of(call, operation), Precedent{overrun}).first->second;
      so_far = {overrun, std::min(so_far.latest, overrun), std::max(so_far.longest, overrun)};
    }
  }
  return precedents;
}

/// Until when a fault was holding up any of these.
Duration last_trouble(const History& history, const std::map<int, Connection>& connections) {
  Duration last = Duration::min();
  for (const Connection& connection : connections | std::views::values) {
    for (const Hit& hit : connection.hits) last = std::max(last, history.end_of(hit, connection));
  }
  return last;
}

class StandstillJudge {
 public:
  explicit StandstillJudge(const History& history)
      : history_(history),
        precedents_(precedents_in(history)),
        trouble_between_servers_(last_trouble(history, history.links)),
        any_trouble_(std::max(trouble_between_servers_, last_trouble(history, history.connections))) {
    for (const DnsAnswer& answer : history.dns) {
      if (answer.fault) any_trouble_ = std::max(any_trouble_, answer.at);
    }
  }

  Standstill by_itself(const Call& call) const {
    const bool had_error =
        std::ranges::any_of(call.operations, [](const Operation& each) { return each.error != nullptr; });
    if (call.operations.empty() || call.operations.back().end)
      return had_error ? Standstill::undecided : Standstill::cut_off;
    const Operation& operation = call.operations.back();
    const Duration overrun = history_.elapsed - operation.start - operation.planned() -
                             history_.stalled(operation.start + operation.planned(), history_.elapsed);
    if (is_troubled(operation)) return overrun < kLeastTolerance ? Standstill::undecided : Standstill::hung;

    const auto found = precedents_.find(kind_of(call, operation));
    const Precedent precedent = found != precedents_.end() ? found->second : Precedent();
    if (!had_error && overrun < precedent.usual + kLeastTolerance) return Standstill::cut_off;
    const bool is_open_ended =
        call.workload == kWireWorkload ||
        (found == precedents_.end() && (operation.step == "query" || operation.step == "fetch"));
    return is_open_ended || overrun < precedent.longest * 2 + kLeastTolerance ? Standstill::undecided
                                                                              : Standstill::hung;
  }

  /// A wait for a connection or a lock, which another call may hold for good reasons.
  bool is_queueing(const Operation& operation) const {
    return (operation.op == "acquire" || operation.op == "execute" || operation.step == "lock") &&
           !is_troubled(operation);
  }

 private:
  bool is_troubled(const Operation& operation) const {
    if (operation.op == "open") return true;
    if (!operation.connection) return any_trouble_ >= operation.start;
    return trouble_between_servers_ >= operation.start ||
           history_.hit_during(history_.connections.at(*operation.connection), operation.start,
                               history_.elapsed) != nullptr;
  }

  const History& history_;
  std::map<OperationKind, Precedent> precedents_;
  Duration trouble_between_servers_;
  Duration any_trouble_;
};

}  // namespace

std::map<int, Standstill> standstills(const History& history) {
  std::map<int, Standstill> found;
  if (history.calls.in_flight().empty()) return found;
  const StandstillJudge judge(history);
  bool connection_will_come = false;
  bool lock_will_come = false;
  for (const int id : history.calls.in_flight()) {
    const Call& call = history.calls.with_id(id);
    found[id] = judge.by_itself(call);
    if (found[id] != Standstill::cut_off || call.operations.empty()) continue;
    const Operation& last = call.operations.back();
    connection_will_come = connection_will_come || last.op != "acquire" || last.end;
    lock_will_come = lock_will_come || (last.in_transaction && (last.step != "lock" || last.end));
  }
  for (auto& [id, standstill] : found) {
    if (standstill != Standstill::hung) continue;
    const Operation& operation = history.calls.with_id(id).operations.back();
    if (judge.is_queueing(operation) && (operation.step == "lock" ? lock_will_come : connection_will_come))
      standstill = Standstill::undecided;
  }
  return found;
}

}  // namespace poolchaos
