#pragma once

#include "harness/lab/wire/segment.hpp"
#include "harness/scenario/engines.hpp"

// The little that is read of what is said, in MySQL's protocol or PostgreSQL's.
namespace poolchaos {

/// The `code` or `sqlstate` and a `message`, if a server's answer visibly begins with an error; else null.
Json error_in(const Segment& segment, Protocol protocol);

/// How many of the first bytes that a client sends come before its TLS handshake or, without TLS, its login.
/// None until `sent` holds enough to tell.
std::optional<size_t> preamble_size(std::string_view sent, Protocol protocol);

}  // namespace poolchaos
