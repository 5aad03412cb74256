#pragma once

#include "harness/base/json.hpp"
#include "harness/wire/segment.hpp"

// The little that is read of a server's answers, in MySQL's protocol or PostgreSQL's.
namespace poolchaos {

enum class Protocol { mysql, postgresql };

/// The `code` or `sqlstate` and a `message`, if a server's answer visibly begins with an error; else null.
Json error_in(const Segment& segment, Protocol protocol);

}  // namespace poolchaos
