#include "harness/history/inference.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

bool is_about(Duration length, const std::optional<Duration>& limit) {
  return limit && std::chrono::abs(length - *limit) <= default_tolerance(*limit);
}

bool borrows(const Operation& operation) {
  return operation.op == "acquire" || operation.op == "execute";
}

class Inference {
 public:
  Inference(const History& history, Call& call, Duration until, const std::optional<Layer>& named,
            std::optional<Duration> quiet_since)
      : history_(history),
        call_(call),
        operation_(call.operations.back()),
        until_(until),
        named_(named),
        quiet_since_(quiet_since),
        explained_to_(operation_.start) {}

  void run() {
    if (borrows(operation_) || operation_.op == "release") infer_borrowing();
    if (operation_.op == "query" || operation_.op == "execute") infer_cancel();
    if (named_)
      call_.fired.push_back(
          {*named_, until_, start_of(*named_), *named_ == "statement" ? operation_.timeout() : std::nullopt});
    std::ranges::stable_sort(call_.fired, {}, &Firing::at);
  }

 private:
  std::optional<Duration> start_of(const Layer& layer) const {
    if (layer == "transaction") return call_.transaction_start();
    if (layer == "acquire" || layer == "statement") return operation_.start;
    return std::max(explained_to_, quiet_since_.value_or(0s));
  }

  /// Whether another call could be behind what the pool did at that moment.
  bool another_call_was_borrowing(Duration at) const {
    const auto under_way = [&](const Operation& each) {
      return borrows(each) && each.start <= at && each.end.value_or(at) >= at;
    };
    return history_.calls.any_during(at, at, [&](const Call& other) {
      return &other != &call_ && std::ranges::any_of(other.operations, under_way);
    });
  }

  /// The connections that no call had and that fell silent during the operation, by when they did.
  std::multimap<Duration, int> closed_in_silence() const {
    std::multimap<Duration, int> found;
    for (const auto& [id, connection] : history_.connections) {
      if (connection.closed && connection.awaited_since >= operation_.start && id != operation_.connection &&
          !connection.is_lent) {
        found.emplace(*connection.awaited_since, id);
      }
    }
    return found;
  }

  /// A pool tries connections without telling: each that was spoken to, stayed silent and closed tells of one
  /// wait.
  void infer_borrowing() {
    const auto validation = history_.timeout("validation");
    const auto socket = history_.timeout("socket");
    Duration unexplained = until_ - operation_.start;
    for (const auto& [since, id] : closed_in_silence()) {
      const Connection& connection = history_.connections.at(id);
      if (since < explained_to_) continue;
      const Duration waited = *connection.closed - *connection.awaited_since;
      Layer layer = connection.closed_how == "kernel_gave_up" ? "os" : "";
      if (connection.opened && connection.closed_how.starts_with("client_") &&
          is_about(waited, validation) != is_about(waited, socket)) {
        layer = is_about(waited, validation) ? "validation" : "socket";
      }
      if (layer.empty() || (layer == named_ && is_about(until_ - *connection.awaited_since, waited)))
        continue;
      if (another_call_was_borrowing(*connection.awaited_since)) call_.fired_is_known = false;
      call_.fired.push_back({layer, *connection.closed,
                             layer == "os" ? std::nullopt : connection.awaited_since, std::nullopt, id});
      unexplained -= waited;
      explained_to_ = *connection.closed;
    }
    if (named_ && named_ != "acquire") unexplained -= history_.timeout(*named_).value_or(0s);
    for (const char* layer : {"validation", "connect", "socket"}) {
      if (unexplained >= history_.timeout(layer).value_or(Duration::max())) call_.fired_is_known = false;
    }
  }

  /// A statement's or transaction's deadline that passed without ending the operation shows as a new
  /// connection at that moment, for the cancel.
  void infer_cancel() {
    std::optional<Firing> first;
    const auto consider = [&](const Layer& layer, std::optional<Duration> since,
                              std::optional<Duration> limit) {
      if (since && limit && (!first || *since + *limit < first->at)) first = {layer, *since + *limit, since};
    };
    consider("statement", operation_.start,
             operation_.timeout() ? operation_.timeout() : history_.timeout("statement"));
    consider("transaction", call_.transaction_start(), history_.timeout("transaction"));
    if (!first || first->at > until_ || named_ == "statement" || named_ == "transaction") return;
    const Duration limit = first->at - *first->since;
    for (const auto& [id, connection] : history_.connections) {
      if (!is_about(connection.attempted - *first->since, limit) ||
          another_call_was_borrowing(connection.attempted))
        continue;
      return call_.fired.push_back({first->layer, connection.attempted, first->since,
                                    first->layer == "statement" ? operation_.timeout() : std::nullopt});
    }
    call_.fired_is_known = false;
  }

  const History& history_;
  Call& call_;
  const Operation& operation_;
  Duration until_;
  const std::optional<Layer>& named_;
  std::optional<Duration> quiet_since_;
  Duration explained_to_;
};

}  // namespace

void infer_firings(const History& history, Call& call, Duration until, const std::optional<Layer>& named,
                   std::optional<Duration> quiet_since) {
  // No timeout is that short, and most operations are.
  if (!named && until - call.operations.back().start < 20ms) return;
  Inference(history, call, until, named, quiet_since).run();
}

}  // namespace poolchaos
