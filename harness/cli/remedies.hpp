#pragma once

#include <string>

namespace poolchaos {

/// What on a machine may stand in the way of namespaces.
struct HostRestrictions {
  bool in_container = false;
  /// Ubuntu 24.04 and later.
  bool apparmor_restricts = false;
  /// Older Debian.
  bool unprivileged_clone_off = false;
  bool none_allowed = false;
};

HostRestrictions examine_host();

/// The command that lets an ordinary user build the lab there.
std::string namespace_remedy(const HostRestrictions& host);

}  // namespace poolchaos
