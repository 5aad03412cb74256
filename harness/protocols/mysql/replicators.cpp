#include "harness/lab/servers/replicator.hpp"

namespace poolchaos {
namespace {

/// Within the limit of the harness's session.
constexpr int kTimeToApplyS = 50;

/// By global transaction ids, and semi-synchronously for `sync`.
class MysqlFamilyReplicator : public Replicator {
 public:
  /// Takes what the engine calls a server that is followed.
  explicit MysqlFamilyReplicator(std::string source) : source_(std::move(source)) {}

  void lead(Session& session, const ServerSite& site) const override {
    session.query(
        fmt::format("SET sql_log_bin = 0; CREATE USER {0}; GRANT REPLICATION SLAVE ON *.* TO {0}; "
                    "SET sql_log_bin = 1",
                    kReplicator));
    if (!site.replication.awaited.empty())
      session.query(fmt::format("SET GLOBAL rpl_semi_sync_{}_enabled = ON", source_));
  }

  bool is_followed(Session& session, const ServerSite& site, long long replicas) const override {
    const std::string sending = one_value(
        session, "SELECT COUNT(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'");
    const std::string acknowledging =
        one_value(session, fmt::format("SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_{}_clients'", source_), 1);
    return std::stoll(sending) >= replicas && std::stoul(acknowledging) >= site.replication.awaited.size();
  }

 protected:
  static void require_applied(const std::string& outcome) {
    if (outcome != "0") throw Error("it did not apply what it had received within {} s", kTimeToApplyS);
  }

 private:
  std::string source_;
};

class MariaDbReplicator : public MysqlFamilyReplicator {
 public:
  MariaDbReplicator() : MysqlFamilyReplicator("master") {}

  void follow(Session& session, const ServerSite& site) const override {
    session.query(
        fmt::format("CHANGE MASTER TO MASTER_HOST = '{}', MASTER_PORT = {}, MASTER_USER = '{}', "
                    "MASTER_SSL = {:d}, MASTER_SSL_VERIFY_SERVER_CERT = 0, MASTER_USE_GTID = slave_pos; "
                    "START SLAVE",
                    site.replication.source, site.port, kReplicator, site.tls));
  }

  std::string position(Session& session) const override {
    return one_value(session, "SELECT @@gtid_binlog_pos");
  }

  bool has_applied(Session& session, const std::string& position) const override {
    return wait_for(session, position, 0) == "0";
  }

  void promote(Session& session) const override {
    constexpr size_t kGtidIoPos = 43;
    session.query("STOP SLAVE IO_THREAD");
    require_applied(wait_for(session, one_value(session, "SHOW SLAVE STATUS", kGtidIoPos), kTimeToApplyS));
    session.query("STOP SLAVE; RESET SLAVE ALL");
  }

 private:
  static std::string wait_for(Session& session, const std::string& position, int seconds) {
    return one_value(session, fmt::format("SELECT MASTER_GTID_WAIT('{}', {})", position, seconds));
  }
};

class OracleReplicator : public MysqlFamilyReplicator {
 public:
  OracleReplicator() : MysqlFamilyReplicator("source") {}

  void follow(Session& session, const ServerSite& site) const override {
    session.query(
        fmt::format("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '{}', SOURCE_PORT = {}, "
                    "SOURCE_USER = '{}', SOURCE_SSL = {:d}, SOURCE_AUTO_POSITION = 1; START REPLICA",
                    site.replication.source, site.port, kReplicator, site.tls));
  }

  std::string position(Session& session) const override {
    return one_value(session, "SELECT @@global.gtid_executed");
  }

  bool has_applied(Session& session, const std::string& position) const override {
    return one_value(session, fmt::format("SELECT GTID_SUBSET('{}', @@global.gtid_executed)", position)) ==
           "1";
  }

  void promote(Session& session) const override {
    session.query("STOP REPLICA IO_THREAD");
    require_applied(
        one_value(session, fmt::format("SELECT WAIT_FOR_EXECUTED_GTID_SET(received_transaction_set, {}) "
                                       "FROM performance_schema.replication_connection_status",
                                       kTimeToApplyS)));
    session.query("STOP REPLICA; RESET REPLICA ALL");
  }
};

const KnownReplicator kMariaDbReplicator("mariadb", std::make_shared<MariaDbReplicator>());
const KnownReplicator kOracleReplicator("mysql", std::make_shared<OracleReplicator>());

}  // namespace
}  // namespace poolchaos
