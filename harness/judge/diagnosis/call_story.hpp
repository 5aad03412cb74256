#pragma once

#include "harness/judge/diagnosis/inquiry.hpp"
#include "harness/judge/diagnosis/spans.hpp"

namespace poolchaos {

enum class Telling {
  facts_alone,
  with_advice,
  /// With advice, for a call that kept others waiting. It does not go on to those that this one waited for.
  of_a_holder
};

/// Where a call waited, what the network did, which timer ended the wait or was missing, and what to change.
Facts tell_call(const Inquiry& inquiry, const Call& call, Telling telling = Telling::with_advice);

/// Why the pool had no connection to lend to `waiter` in that stretch, and what to change.
Facts explain_empty_pool(const Inquiry& inquiry, Duration from, Duration to, const Call& waiter);

/// Whether other calls had all of the pool's connections at that moment.
bool others_had_all(const History& history, Duration at, const Call& waiter);

/// What calls had done with the connections that the pool could not lend at the end.
Facts explain_missing_places(const Inquiry& inquiry, long long missing);

/// Empty unless that layer ended a connect in which the server was still answering.
Facts explain_cut_handshake(const Inquiry& inquiry, const Span& connect, const Layer& layer);

}  // namespace poolchaos
