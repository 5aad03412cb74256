#pragma once

#include "harness/base/json.hpp"
#include "harness/wire/segment.hpp"

// The little that is read from the start of a segment, in MySQL's protocol or PostgreSQL's.
namespace poolchaos {

/// Whether it is a client's goodbye, or another message that is never answered. Under TLS its size decides.
bool needs_no_answer(const Segment& segment, bool is_postgresql);

/// The `code` or `sqlstate` and a `message`, if a server's answer visibly begins with an error; else null.
Json error_in(const Segment& segment, bool is_postgresql);

}  // namespace poolchaos
