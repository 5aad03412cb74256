#pragma once

#include "harness/diagnosis/inquiry.hpp"

namespace poolchaos {

enum class Telling {
  facts_alone,
  with_advice,
  /// With advice, for a call that kept others waiting. It does not go on to those that this one waited for.
  of_a_holder
};

/// Where a call waited, what the network did, which timer ended the wait or was missing, and what to change.
Facts tell_call(const Inquiry& inquiry, const Call& call, Telling telling = Telling::with_advice);

}  // namespace poolchaos
