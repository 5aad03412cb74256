#pragma once

#include "harness/checks/check.hpp"

namespace poolchaos {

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

/// "orders at 2.2 s"
std::string label(const Call& call);
/// "ended ok after 3 ms", "failed after 2 s with error 2013 (...)" or "was still hung after 8 s".
std::string fate(const History& history, const Call& call);
/// "was still under way after 50 ms when the run ended", for a call that need not be hung.
std::string unfinished_fate(const History& history, const Call& call);
/// "all 12 calls" or "the call".
std::string every_call(size_t count);

}  // namespace poolchaos
