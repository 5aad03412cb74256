#pragma once

#include <csignal>

#include "harness/job/engine.hpp"

namespace poolchaos {

/// What MariaDB and Oracle's MySQL have in common.
class MysqlFamily : public Engine {
 public:
  Command command(const ServerSite& site) const override;
  Path socket(const ServerSite& site) const override { return site.folder / "socket"; }
  int stop_signal() const override { return SIGTERM; }
  std::string recipe() const override { return join(storage_options()) + set_up_sql(); }

 protected:
  /// The pool's account has no SUPER privilege, so read_only and max_connections bind it as they would in
  /// production.
  static std::string account_and_tables_sql(const std::string& engine);
  /// They make it small and quick to start. None of them changes what a client sees.
  Names storage_options() const;
  virtual Names own_storage_options() const = 0;
  virtual Names replication_options(const ReplicationSite& replication) const = 0;
  virtual std::string set_up_sql() const = 0;
};

}  // namespace poolchaos
