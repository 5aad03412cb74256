#pragma once

#include <fmt/format.h>

#include <functional>
#include <memory>

#include "harness/base/registered.hpp"
#include "harness/judge/diagnosis/inquiry.hpp"
#include "harness/result/result.hpp"

namespace poolchaos {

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
  /// Of a failure: when it was beyond all undoing. None if it rests on the run's having come to its end.
  std::optional<Duration> certain_at;
  /// Of a failure by a limit on time: by how much that was passed.
  std::optional<Duration> overrun;
};

/// What a check must see. A subject's Evidence says whether it shows that.
enum class Sight {
  /// Any calls will do.
  calls,
  /// An exit status is one more, and TLS may hide others.
  errors,
  /// Those of the workload that it names, for which no others can stand in.
  own_calls,
  /// The same, and the statements that each left on the server.
  statements,
  stored_writes,
  capacity,
  /// What only a driver tells: timeouts, borrowing, which connection a call had.
  inside_of_pool,
  exit
};

/// A pure function of a history. Its constructor throws at what the types of its keys let through. The
/// scenario must outlive it.
class Check {
 public:
  Check(const CheckSpec& spec, const Scenario& scenario)
      : source_(spec.source), scenario_(scenario), spec_(spec) {}
  virtual ~Check() = default;

  virtual Finding judge(const History& history) const = 0;
  /// Why it failed and what to change, as far as the history shows. It is never empty.
  virtual Facts explain(const Inquiry& inquiry, const Finding& finding) const;
  /// The same, where a driver shows the inside of its pool.
  virtual Facts explain_pool(const Inquiry& inquiry, const Finding& finding) const {
    return explain(inquiry, finding);
  }
  virtual Sight sight() const { return Sight::calls; }
  /// Whether a pass means that calls succeeded, so that it rests on their writes being stored.
  virtual bool counts_successes() const { return false; }
  /// Whether it asks for a service that answers, which one that has died does not.
  virtual bool needs_program_alive() const { return counts_successes(); }
  virtual void add_needs(Needs& /*needs*/) const {}
  /// Adds how long a hung call must be followed for this verdict to be certain.
  virtual void add_call_limit(Needs& needs) const { needs.end_of_each_call = true; }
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
  /// workload was judged to its end. It names the call with the longest overrun, or else the first.
  Finding judge_each(const History& history,
                     const std::function<std::optional<Finding>(const Call&)>& judge_call,
                     const std::function<std::string(size_t)>& all_passed) const;

  const CheckSpec& spec() const { return spec_; }

  Node source_;
  const Scenario& scenario_;

 private:
  bool selects(const Call& call) const;

  CheckSpec spec_;
};

using KnownCheck = Registered<std::unique_ptr<Check> (*)(const CheckSpec&, const Scenario&)>;

template <typename Kind>
std::unique_ptr<Check> construct_check(const CheckSpec& spec, const Scenario& scenario) {
  return std::make_unique<Kind>(spec, scenario);
}

std::unique_ptr<Check> make_check(const CheckSpec& spec, const Scenario& scenario);

/// A server that is asked at a deadline answers a moment after it.
inline constexpr Duration kSampleTime = 20ms;

/// Whether what took from `from` to `to` took at most `limit`. It is unknown if the harness's own stalls make
/// the difference.
Verdict took_at_most(const History& history, Duration from, Duration to, Duration limit);
Verdict took_at_least(const History& history, Duration from, Duration to, Duration limit);

/// A finding against a call. It is a failure, unless the machine stalled for long enough during the call to
/// have changed what happened.
Finding against(const History& history, const Call& call, const std::string& message);

/// A finding from took_at_most() or took_at_least(), which says so if stalls left it undecided.
Finding timing(Verdict verdict, const std::string& message);

/// timing() of took_at_most(). A failure is certain from the moment at which the limit was passed.
Finding in_time(const History& history, Duration from, Duration to, Duration limit,
                const std::string& message);

/// A failure that was certain at that time.
Finding failure_at(Duration at, const std::string& message, const Call* call = nullptr);

/// "was still under way after 50 ms when the run ended", for a call that need not be hung.
std::string unfinished_fate(const History& history, const Call& call);
/// "all 12 calls" or "the call".
std::string every_call(size_t count);

}  // namespace poolchaos
