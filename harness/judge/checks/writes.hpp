#pragma once

#include <map>

#include "harness/history/call.hpp"

namespace poolchaos {

/// What the caller was led to believe about a write. Over several attempts, the last of these counts.
enum class Belief { not_written, in_doubt, acknowledged };

struct Write {
  Belief belief = Belief::not_written;
  /// Of an acknowledged one: by whom, if the answer shows that; and the write itself, or its commit.
  Word server;
  const Operation* deciding = nullptr;
};

/// By tag.
std::map<int, Write> writes_of(const Call& call);

}  // namespace poolchaos
