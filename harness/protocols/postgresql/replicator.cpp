#include "harness/lab/servers/replicator.hpp"

#include "harness/protocols/postgresql/replication.hpp"

namespace poolchaos {
namespace {

/// By streaming the write-ahead log.
class PostgresReplicator : public Replicator {
 public:
  void lead(Session& session, const ServerSite& site) const override {
    // A replica gets the role with the rest.
    if (!site.replication.is_replica)
      session.query(fmt::format("CREATE ROLE {} LOGIN REPLICATION", kReplicator));
    apply_settings(session, site);
  }

  void follow(Session& session, const ServerSite& site) const override { apply_settings(session, site); }

  bool is_followed(Session& session, const ServerSite& site, long long replicas) const override {
    return one_value(
               session,
               fmt::format("SELECT count(*) >= {} AND count(*) FILTER (WHERE sync_state <> 'async') >= {} "
                           "FROM pg_stat_replication WHERE state = 'streaming'",
                           replicas, site.replication.awaited.size())) == "t";
  }

  std::string position(Session& session) const override {
    return one_value(session, "SELECT pg_current_wal_flush_lsn()");
  }

  bool has_applied(Session& session, const std::string& position) const override {
    return one_value(session, fmt::format("SELECT pg_last_wal_replay_lsn() >= '{}'", position)) == "t";
  }

  void promote(Session& session) const override {
    if (one_value(session, "SELECT pg_promote(true, 50)") != "t")
      throw Error("it was still a replica after 50 s");
  }

 private:
  static void apply_settings(Session& session, const ServerSite& site) {
    for (const auto& [name, value] : postgresql_replication_settings(site))
      session.query(fmt::format("ALTER SYSTEM SET {} = '{}'", name, value));
    session.query("SELECT pg_reload_conf()");
  }
};

const KnownReplicator kPostgresReplicator("postgresql", std::make_shared<PostgresReplicator>());

}  // namespace
}  // namespace poolchaos
