#include "harness/diagnosis/spans.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

void add_reported_phases(const History& history, const Call& call, const Span& whole,
                         std::vector<Span>& parts) {
  const auto phases = history.phases.all();
  const auto first = std::ranges::lower_bound(phases, whole.from, {}, &Phase::at);
  for (const Phase& phase : std::ranges::subrange(first, phases.end())) {
    if (phase.at > whole.to) break;
    if (phase.call != call.id) continue;
    parts.push_back({phase.is_connect ? "connect" : "validate", phase.at, whole.to,
                     phase.connection != 0 ? std::optional(phase.connection) : std::nullopt,
                     whole.operation});
  }
}

/// For a pool that reports no phases: the unlent connections that it began to wait on just as it had nothing
/// else to do.
void add_phases_from_wire(const History& history, const Span& whole, std::vector<Span>& parts) {
  constexpr Duration kPoolsOwnWork = 250ms;
  for (Duration from = whole.from; whole.to - from > kPoolsOwnWork;) {
    std::optional<Span> next;
    for (const auto& [id, connection] : history.connections) {
      const bool is_new = connection.attempted >= from;
      const auto since = is_new ? connection.attempted : connection.awaited_since;
      if (connection.is_lent || !since || since < from || since > from + kPoolsOwnWork ||
          (is_new && !connection.hit_by))
        continue;
      if (!next || since < next->from) {
        next = {is_new ? "connect" : "validate", *since,
                std::min(connection.closed.value_or(whole.to), whole.to), id, whole.operation};
      }
    }
    if (!next || next->to <= from) return;
    from = next->to;
    parts.push_back(*next);
    if (whole.to - from > kPoolsOwnWork)
      parts.push_back({whole.what, from, whole.to, whole.connection, whole.operation});
  }
}

/// Which request an exchange served is not known, so only a long one is worth showing.
void add_longest_exchange(const History& history, const Span& whole, std::vector<Span>& parts) {
  const Operation* exchange = whole.length() > 1s ? history.longest_exchange(whole.from, whole.to) : nullptr;
  if (exchange == nullptr) return;
  const Duration from = std::max(exchange->start, whole.from);
  const Duration to = std::min(exchange->end.value_or(whole.to), whole.to);
  if ((to - from) * 4 < whole.length()) return;
  parts.push_back(
      {exchange->op == "connect" ? "connect" : "statement", from, to, exchange->connection, whole.operation});
  parts.push_back({whole.what, to, whole.to, std::nullopt, whole.operation});
}

}  // namespace

std::vector<Span> spans_of(const History& history, const Call& call) {
  std::vector<Span> spans;
  const bool reports_phases = history.driver_can("timeouts");
  for (const Operation& operation : call.operations) {
    const bool is_borrow = operation.op == "acquire";
    const Span whole{operation.step.empty() ? operation.op.text() : "statement", operation.start,
                     operation.end.value_or(history.elapsed), is_borrow ? std::nullopt : operation.connection,
                     &operation};
    std::vector<Span> parts{whole};
    if (reports_phases) {
      add_reported_phases(history, call, whole, parts);
    } else if (operation.op == "http") {
      add_longest_exchange(history, whole, parts);
    } else if (is_borrow) {
      add_phases_from_wire(history, whole, parts);
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i].to = i + 1 < parts.size() ? parts[i + 1].from : whole.to;
      // A statement's own phases are a silent retry, after which it runs again.
      if (i > 0 && whole.what == "statement") parts[i].what = whole.what;
      if (parts[i].length() > 0s || i + 1 == parts.size()) spans.push_back(parts[i]);
    }
  }
  return spans;
}

}  // namespace poolchaos
