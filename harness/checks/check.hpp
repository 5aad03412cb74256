#pragma once

#include <functional>
#include <memory>

#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// In order of precedence when findings are combined.
enum class Verdict { pass, unknown, fail };

std::string name_of(Verdict verdict);

struct Finding {
  Verdict verdict;
  std::string message;
  /// The call that it is about, if one.
  const Call* call = nullptr;
  /// Further members for the check's entry in the result.
  Json details;
  /// For the diagnosis: how long the check lets a call take, and the count that it found too high.
  std::optional<Duration> limit;
  const ServerSample* sample = nullptr;
};

/// What the run must gather for its checks, beyond the calls themselves.
struct Needs {
  /// Keep watching for this long after the last call.
  Duration linger{};
  /// Ask the servers about work that a caller gave up on, until each of these times after it did.
  std::vector<Duration> follow_abandoned_work;
  /// Likewise about the sessions that are left, until each of these times after the shutdown began.
  std::vector<Duration> follow_shutdown;
  bool whole_duration = false;
  /// Wait for the program to exit, until this long after time zero.
  Duration await_exit{};

  bool audit_writes = false;
  /// How long to wait for the connections.
  std::optional<Duration> probe_capacity;
  bool probe_reuse = false;
  /// If there is any, the driver's memory is measured all along, and at these times too.
  std::vector<Duration> measure_memory_at;
};

/// A pure function of a history. Its constructor reads and validates its own keys. The scenario must outlive
/// it.
class Check {
 public:
  explicit Check(CheckSpec spec) : spec_(std::move(spec)) {}
  virtual ~Check() = default;

  virtual Finding judge(const History& history) const = 0;
  virtual void add_needs(Needs& /*needs*/) const {}
  /// How long recovery took, if this check measures that and it happened.
  virtual std::optional<Duration> recovery(const History& /*history*/) const { return std::nullopt; }

 protected:
  /// The calls that `workload`, `from` and `until` select.
  auto selected(const History& history) const {
    return history.calls.all() | std::views::filter([this](const Call& call) { return selects(call); });
  }

  /// Combines findings about single calls, whose messages continue "orders at 2 s ...". `judge_call` gives
  /// none for a call that the check is not about. Passing messages are replaced by `all_passed`, which gets
  /// the count. A healthy call that the end of the run leaves undecided does not count, if another of its
  /// workload was judged to its end.
  Finding judge_each(const History& history,
                     const std::function<std::optional<Finding>(const Call&)>& judge_call,
                     const std::function<std::string(size_t)>& all_passed) const;

 private:
  bool selects(const Call& call) const;

  CheckSpec spec_;
};

struct CheckKind {
  std::string name;
  /// What it takes beside kind, name and pools.
  Names keys;
  std::unique_ptr<Check> (*make)(const CheckSpec&, const Scenario&);
};

template <typename Kind>
std::unique_ptr<Check> construct_check(const CheckSpec& spec, const Scenario& scenario) {
  return std::make_unique<Kind>(spec, scenario);
}

/// These keys, and those that select calls.
Names with_call_selection(Names keys);

const std::vector<CheckKind>& check_kinds();
std::unique_ptr<Check> make_check(const CheckSpec& spec, const Scenario& scenario);

}  // namespace poolchaos
