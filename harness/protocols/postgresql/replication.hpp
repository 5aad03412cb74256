#pragma once

#include <fmt/ranges.h>

#include "harness/job/engine.hpp"

namespace poolchaos {

/// The settings that change while a PostgreSQL server runs, and that it must have again after a restart.
inline std::map<std::string, std::string> postgresql_replication_settings(const ServerSite& site) {
  std::map<std::string, std::string> settings;
  const ReplicationSite& replication = site.replication;
  if (!replication.source.empty()) {
    settings["primary_conninfo"] = fmt::format("host={} port={} user={} application_name=server{}",
                                               replication.source, site.port, kReplicator, site.number);
  }
  if (!replication.awaited.empty())
    settings["synchronous_standby_names"] =
        fmt::format("ANY 1 (server{})", fmt::join(replication.awaited, ", server"));
  return settings;
}

}  // namespace poolchaos
