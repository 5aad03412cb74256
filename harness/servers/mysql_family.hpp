#pragma once

#include "harness/servers/engine.hpp"

namespace poolchaos {

/// What MariaDB and Oracle's MySQL have in common.
class MysqlFamily : public Engine {
 public:
  int port() const override { return 3306; }
  Command command(const ServerSite& site) const override;
  int stop_signal() const override;
  std::unique_ptr<Session> connect(const ServerSite& site) const override;
  void apply_read_only(Session& session, const ServerSite& site) const override;
  void kill_sessions(Session& session) const override;
  std::string read_sql() const override { return "SELECT @@server_id"; }
  std::string fetch_sql(long long rows, long long bytes_each) const override;
  std::string sessions_sql() const override;
  std::optional<size_t> preamble(std::string_view sent) const override;

 protected:
  /// The pool's account has no SUPER privilege, so read_only and max_connections bind it as they would in
  /// production.
  std::string account_and_tables_sql() const;
  /// A table `numbers` with a column `n` from 1 to `count`.
  static std::string numbers_sql(long long count);

  /// They make it small and quick to start. None of them changes what a client sees.
  virtual Names storage_options() const = 0;
  /// Lifts the server's own timeouts for one session.
  virtual std::string no_timeouts_sql() const = 0;
};

}  // namespace poolchaos
