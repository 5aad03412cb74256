#pragma once

#include <fmt/format.h>

#include "harness/job/engine.hpp"

namespace poolchaos {

/// The arguments of REPLICAOF. Only a replica refuses writes, so a read-only server follows a closed port.
inline std::string redis_source(const ServerSite& site) {
  if (!site.replication.source.empty()) return fmt::format("{} {}", site.replication.source, site.port);
  return site.read_only ? "127.0.0.1 1" : "no one";
}

}  // namespace poolchaos
