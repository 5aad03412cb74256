#include "harness/experiments/search/generator.hpp"

#include <algorithm>

#include "harness/base/layer.hpp"

namespace poolchaos {
namespace {

using enum Effect;

constexpr size_t kMostFaults = 3;
constexpr long long kMostWorkers = 20;
/// Calls are what a run costs, so a long one has them further apart.
constexpr long long kMostBackgroundCalls = 40;
/// The pool is open by then, and is filled.
constexpr Duration kWarmUp = 1s;
const Json kLargeResult{{"fetch", "16kB"}};
/// What may become of the old primary when its name moves.
const Json kFates{"drop", "crash", "read_only"};

bool takes(const FaultKind& kind, const char* key) {
  return contains(names_of(kind.keys), key);
}

void remove_work(TestCase& test_case, const Names& names) {
  std::erase_if(test_case.works, [&](const Work& work) { return contains(names, work.name); });
}

}  // namespace

Generator::Generator(const Target& target, std::seed_seq& seed, bool is_guided)
    : target_(target),
      random_(seed),
      is_guided_(is_guided),
      slow_(rounded_down(std::min<Duration>(target.budgets.hang / 30, 2s))) {
  for (const FaultKind& kind : fault_kinds()) {
    if (!kind.capability.empty() && !contains(target.capabilities, kind.capability)) continue;
    if (!kind.is_searched()) continue;
    // Silence is what makes a pool hang.
    const bool is_silent =
        kind.only.empty() && takes(kind, "flows") && (kind.effect == drops || kind.effect == holds);
    const size_t turns = is_silent ? 3 : kind.effect == moves_name ? kFates.size() : 1;
    kinds_.insert(kinds_.end(), is_guided ? turns : 1, &kind);
  }
}

Duration Generator::between(Duration least, Duration most) {
  const double share = static_cast<double>(below(1000)) / 1000;
  const Duration length =
      from_seconds(to_seconds(least) * std::pow(to_seconds(most) / to_seconds(least), share));
  return std::max<Duration>(std::chrono::floor<std::chrono::milliseconds>(length), 1ms);
}

std::optional<Duration> Generator::aimed_at(const std::vector<Duration>& lengths) {
  if (!is_guided_ || lengths.empty() || one_in(2)) return std::nullopt;
  const Duration length = std::chrono::floor<std::chrono::milliseconds>(lengths[below(lengths.size())]);
  const Duration margin = between(10ms, 1s);
  return one_in(2) && length > margin ? length - margin : length + margin;
}

Duration Generator::fault_length() {
  const Duration budget = target_.budgets.hang;
  if (one_in(2)) return between(budget * 3 / 2, budget * 10);
  const auto aimed = aimed_at(target_.timeouts);
  return aimed ? *aimed : between(budget / 300, budget);
}

const FaultKind& Generator::next_kind(bool in_turn) {
  if (!in_turn) return *kinds_[below(kinds_.size())];
  if (not_yet_drawn_.empty()) not_yet_drawn_ = kinds_;
  std::swap(not_yet_drawn_[below(not_yet_drawn_.size())], not_yet_drawn_.back());
  const FaultKind& kind = *not_yet_drawn_.back();
  not_yet_drawn_.pop_back();
  return kind;
}

Json Generator::own_keys(const FaultKind& kind) {
  Json keys{{"kind", kind.name}};
  const auto draw = [&](const char* key, const Json& choices) {
    if (const Json value = takes(kind, key) ? one_of(choices) : Json(); !value.is_null()) keys[key] = value;
  };
  draw("flows", {nullptr, nullptr, "existing", "existing", "new"});
  draw("direction", {nullptr, nullptr, nullptr, "to_client", "to_client", "to_server"});
  draw("action", {nullptr, nullptr, "reset"});
  draw("bytes", {576, 1400});
  draw("mode", {"timeout", "nxdomain", "servfail"});
  draw("phase", {"greeting", "login"});
  draw("with", {nullptr, "port_unreachable", "prohibited"});
  draw("count", {1, 1, 3});
  draw("status", Json::array({"down"}));
  draw("planned", {nullptr, true});
  draw("loss", {nullptr, "5%", "30%"});
  if (takes(kind, "to")) keys["to"] = Json::array({kStandby});
  if (takes(kind, "delay")) keys["delay"] = written(between(slow_ / 100, slow_ / 4));
  if (takes(kind, "after")) {
    const auto aimed = aimed_at(target_.timers);
    keys["after"] = written(std::max<Duration>(aimed ? *aimed : between(30s, 10min), 1s));
  }
  return keys;
}

void Generator::add_promotion(TestCase& test_case, Duration at) {
  test_case.faults.push_back({{{"kind", one_of({"drop", "crash"})}, {"server", kPrimary}}, at});
  // By then a victim's trigger has come.
  const Duration later = at + slow_ * 2;
  test_case.faults.push_back({{{"kind", "promote"}, {"server", kStandby}}, later});
  test_case.faults.push_back(
      {own_keys(named(fault_kinds(), one_in(2) ? "dns_flip" : "address_move")), later});
}

void Generator::add_faults(TestCase& test_case, Duration at, bool in_turn) {
  const FaultKind& kind = next_kind(in_turn);
  if (kind.effect == promotes) return add_promotion(test_case, at);
  PlannedFault fault{own_keys(kind), at};
  if (kind.can_heal()) fault.lasts = fault_length();
  if (kind.effect == forgets) *fault.lasts += parse_duration(fault.keys.value("after", ""));
  if (kind.redirects()) {
    fault.lasts.reset();
    const Json fate =
        in_turn && kind.effect == moves_name ? kFates.at(failovers_++ % kFates.size()) : one_of(kFates);
    test_case.faults.push_back({{{"kind", fate}, {"server", kPrimary}}, at});
    // So that even a pool with no connection left comes to have one to the old primary.
    if (is_guided_) fault.at += slow_;
  } else if (fault.keys.value("flows", "") == "existing" && kind.effect != slows && kind.effect != forgets &&
             one_in(2)) {
    fault.lasts.reset();
  } else if (takes(kind, "count") && one_in(2)) {
    fault.lasts.reset();
    fault.keys["count"] = 1;
  }
  test_case.faults.push_back(fault);
  // With its connections gone, the pool must open one.
  if ((takes(kind, "count") && !fault.lasts) || kind.effect == fails_lookups)
    test_case.faults.push_back({{{"kind", "kill_connections"}}, at});
}

void Generator::add_later_faults(TestCase& test_case) {
  const PlannedFault& first = test_case.faults.front();
  const auto aimed = aimed_at(target_.timeouts);
  const Duration gap = aimed ? *aimed : one_in(3) ? 0s : between(100ms, target_.budgets.hang);
  add_faults(test_case, (one_in(4) ? first.end() : first.at) + gap, false);
}

Json Generator::steps() {
  const Json slow{{"slow", written(slow_)}};
  const Json wait{{"wait", written(slow_)}};
  const auto in_transaction = [](const Json& steps) { return Json{{"transaction", steps}}; };
  const bool may_be_slow = !target_.lacks("slow in a transaction");
  return Json::array({one_of(
      {"read", "write", "write", slow, kLargeResult, in_transaction({"write", "write"}),
       in_transaction({"write", may_be_slow ? slow : wait}), in_transaction({"write", wait, "read"})})});
}

long long Generator::many() {
  return 2 + static_cast<long long>(below(std::min(target_.max_size.value_or(10) + 1, kMostWorkers - 1)));
}

void Generator::set_victim(TestCase& test_case) {
  remove_work(test_case, {kVictim});
  for (PlannedFault& fault : test_case.faults) fault.keys.erase("on");
  PlannedFault& first = test_case.faults.front();
  // A limit on packets' size spares short results.
  Work victim{kVictim, first.keys.contains("bytes") ? Json::array({kLargeResult}) : steps(), first.at};
  if (first.kind().effect == forgets && first.lasts) {
    victim.at = first.end() - std::min<Duration>(first.lasts.value_or(0s), 100ms);
  } else if (one_in(3) || (!first.lasts && test_case.faults.size() > 1)) {
    // It is under way as the fault begins, or starts while that lasts.
    victim.at +=
        one_in(2) ? -slow_ / 2 : between(1ms, std::min(first.lasts.value_or(slow_), target_.budgets.hang));
    if (one_in(3)) victim.workers = many();
  } else {
    const bool is_transaction = victim.steps[0].contains("transaction");
    const Json before = is_transaction
                            ? one_of({"acquire", "begin", "query", "query", "commit", "commit", "release"})
                            : one_of({"acquire", "query", "query", "query", "release"});
    first.keys["on"] = {{"workload", kVictim}, {"before", before}};
    const Json& own_steps = is_transaction ? victim.steps[0].at("transaction") : victim.steps;
    const bool is_second =
        is_transaction && before == "query" && one_in(2) && !own_steps.back().contains("wait");
    if (is_second) first.keys["on"]["nth"] = 2;
    // It reaches that operation at the fault's time, or a later fault might stop it on the way.
    const auto done = is_second                                   ? own_steps.end() - 1
                      : before == "commit" || before == "release" ? own_steps.end()
                                                                  : own_steps.begin();
    if (std::any_of(own_steps.begin(), done,
                    [](const Json& step) { return step.contains("slow") || step.contains("wait"); }))
      victim.at -= slow_;
  }
  test_case.works.push_back(victim);
}

void Generator::set_background(TestCase& test_case) {
  remove_work(test_case, {"warm-up", "steady", "bursts"});
  test_case.works.push_back({"warm-up", kHoldBriefly, kWarmUp, one_in(3) ? 1 : many()});
  if (one_in(2)) return;
  const bool is_bursty = one_in(3);
  const long long workers = is_bursty ? many() : 1;
  const Duration least =
      std::max<Duration>(test_case.calm() * workers / kMostBackgroundCalls, std::max<Duration>(slow_, 100ms));
  test_case.works.push_back(
      {is_bursty ? "bursts" : "steady", steps(), kWarmUp * 2, workers, between(least, least * 3)});
}

void Generator::finish(TestCase& test_case) {
  // One place stays free for the probes.
  test_case.crowd = one_in(2) ? std::min(target_.max_size.value_or(10) - 1, kMostWorkers) : 0;
  test_case.seed = static_cast<long long>(below(1'000'000));
}

TestCase Generator::late_reply(Duration timeout) {
  const Json freeze{{"kind", "freeze"}, {"on", {{"workload", kVictim}, {"before", "query"}}}};
  const Duration at = kWarmUp + slow_;
  const auto lasts = std::chrono::ceil<std::chrono::milliseconds>(timeout + default_tolerance(timeout) * 2);
  TestCase test_case{{{freeze, at, lasts}}, {{kVictim, Json::array({"read"}), at}}};
  finish(test_case);
  return test_case;
}

TestCase Generator::fresh() {
  if (is_guided_ && late_replies_ < target_.reply_timeouts.size())
    return late_reply(target_.reply_timeouts[late_replies_++]);
  TestCase test_case;
  const auto aimed = aimed_at(target_.timers);
  const Duration onset = kWarmUp + (aimed ? *aimed : between(slow_, 5min));
  add_faults(test_case, std::max(onset, slow_), is_guided_);
  for (size_t more = one_of({0, 0, 0, 1, 1, 2}); more > 0; --more) {
    TestCase longer = test_case;
    add_later_faults(longer);
    if (longer.faults.size() <= kMostFaults && longer.is_fair()) test_case = longer;
  }
  set_background(test_case);
  set_victim(test_case);
  finish(test_case);
  return test_case;
}

TestCase Generator::near(const TestCase& test_case) {
  TestCase other = test_case;
  const size_t chosen = below(test_case.faults.size());
  PlannedFault& fault = other.faults[chosen];
  switch (below(5)) {
    case 0:
      if (!fault.keys.contains("server")) fault.keys = own_keys(fault.kind());
      [[fallthrough]];
    case 1:
      if (fault.lasts) fault.lasts = fault_length();
      break;
    case 2:
      other.faults.erase(other.faults.begin() + static_cast<long>(chosen));
      if (other.faults.empty()) return fresh();
      [[fallthrough]];
    case 3:
      add_later_faults(other);
      break;
    default:
      set_victim(other);
  }
  if (other.faults.size() > kMostFaults || !other.is_fair() || other == test_case) return fresh();
  if (other.calm() > test_case.calm() * 2 || one_in(3)) set_background(other);
  finish(other);
  return other;
}

}  // namespace poolchaos
