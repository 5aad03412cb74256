#pragma once

#include "harness/history/history.hpp"

namespace poolchaos {

/// Works out which timeouts fired during the call's latest operation, up to `until`, for a driver that can
/// only name the layer of an error. The evidence is that `named` layer, the time that the operation took, and
/// the wire. A timeout that had the time to fire, and for which none of these accounts, makes the call's
/// `fired` unknown.
void infer_firings(const History& history, Call& call, Duration until, const std::optional<Layer>& named,
                   std::optional<Duration> quiet_since);

}  // namespace poolchaos
