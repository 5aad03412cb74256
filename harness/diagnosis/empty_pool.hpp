#pragma once

#include "harness/diagnosis/inquiry.hpp"
#include "harness/diagnosis/spans.hpp"

namespace poolchaos {

/// Why the pool had no connection to lend to `waiter` in that stretch, and what to change.
Facts explain_empty_pool(const Inquiry& inquiry, Duration from, Duration to, const Call& waiter);

/// Whether other calls had all of the pool's connections at that moment.
bool others_had_all(const History& history, Duration at, const Call& waiter);

/// What calls had done with the connections that the pool could not lend at the end.
Facts explain_missing_places(const Inquiry& inquiry, long long missing);

/// Empty unless that layer ended a connect in which the server was still answering.
Facts explain_cut_handshake(const Inquiry& inquiry, const Span& connect, const Layer& layer);

}  // namespace poolchaos
