#pragma once

#include <set>

#include "harness/base/text.hpp"

// Questions to, and one order for, the kernel's network in the calling thread's namespace.
namespace poolchaos {

/// A host's addresses, in numeric form. Throws if it has none.
Names addresses_of(const std::string& host);

/// The indexes of the links by which packets to those addresses leave.
std::set<int> links_towards(const Names& addresses);
std::string link_name(int link);
/// Whether someone has given the link a queue, in place of the kernel's default.
bool has_configured_queue(int link);

/// Aborts the open TCP connections to there, which sends an RST to the other end. False if the kernel cannot.
bool abort_connections(const Names& addresses, uint16_t port);

}  // namespace poolchaos
