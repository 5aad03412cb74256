#include "harness/base/error.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/tools.hpp"
#include "harness/servers/mysql_family.hpp"

namespace poolchaos {
namespace {

class OracleMysql : public MysqlFamily {
 public:
  std::string name() const override { return "mysql"; }

  /// With any other, a first login without TLS needs the server's RSA key, which most drivers refuse to ask
  /// for.
  std::string password() const override { return ""; }

  Path find_program() const override {
    Path installed = cache_folder().value_or("") / "mysql-8.4/bin/mysqld";
    if (!environment("POOLCHAOS_MYSQLD") && exists(installed)) return installed;
    return require_tool({"mysqld",
                         "POOLCHAOS_MYSQLD",
                         "mysql",
                         {"/usr/sbin", installed.parent_path()},
                         [](const Path& program) {
                           return canonical(program).filename() == "mariadbd"
                                      ? "it is MariaDB, not Oracle's MySQL"
                                      : "";
                         }});
  }

  void initialise(const Path& program, const Path& data) const override {
    // The data directory must be empty but for hidden files.
    const Path script = data / ".set-up.sql";
    write_file(script, set_up_sql());
    Command command{.arguments = {program, "--no-defaults", "--initialize-insecure",
                                  "--datadir=" + data.string(), "--init-file=" + script.string()}};
    for (const std::string& option : storage_options()) command.arguments.push_back(option);
    run_to_end(command, 5min);
    remove(script);
  }

  std::string recipe() const override { return join(storage_options()) + set_up_sql(); }

  std::string write_sql(const std::string& tag) const override {
    return fmt::format("SELECT poolchaos_write('{}')", tag);
  }

  std::string slow_sql(Duration length) const override {
    // One long SLEEP looks for its client every 5 s and stops if it has gone; and when it is cancelled it
    // succeeds, unless there are more rows to come.
    const long long naps = length / 4s + 1;
    return fmt::format("SELECT SUM(SLEEP(IF(n <= {}, {:.6f}, 0))) FROM {}", naps,
                       to_seconds(length / naps + 1us), numbers_sql(naps + 1));
  }

  bool is_server_timeout(const Json& error) const override {
    constexpr int kLockWaitTimeout = 1205;
    constexpr int kExecutionTimeout = 3024;
    constexpr int kClosedForInactivity = 4031;
    const auto code = member<long long>(error, "code");
    return code == kLockWaitTimeout || code == kExecutionTimeout || code == kClosedForInactivity;
  }

 private:
  /// MySQL has no RETURNING, so a function inserts and says which server did.
  std::string set_up_sql() const {
    return account_and_tables_sql() +
           "DELIMITER $$\n"
           "CREATE FUNCTION poolchaos.poolchaos_write(new_tag VARCHAR(64)) RETURNS INT MODIFIES SQL DATA "
           "SQL SECURITY INVOKER BEGIN INSERT INTO poolchaos_writes (tag) VALUES (new_tag); RETURN "
           "@@server_id; END$$\n";
  }

  Names storage_options() const override {
    return {"--innodb-buffer-pool-size=16M",
            "--innodb-redo-log-capacity=8M",
            "--innodb-log-buffer-size=2M",
            "--innodb-autoextend-increment=1",
            "--innodb-doublewrite=OFF",
            "--innodb-flush-method=fsync",
            "--innodb-use-native-aio=0",
            "--innodb-read-io-threads=1",
            "--innodb-write-io-threads=1",
            "--innodb-purge-threads=1",
            "--innodb-log-writer-threads=OFF",
            "--innodb-buffer-pool-load-at-startup=0",
            "--innodb-buffer-pool-dump-at-shutdown=0",
            "--performance-schema=OFF",
            "--skip-log-bin",
            "--mysqlx=OFF",
            "--event-scheduler=OFF",
            "--auto-generate-certs=OFF",
            "--sha256-password-auto-generate-rsa-keys=OFF",
            "--caching-sha2-password-auto-generate-rsa-keys=OFF"};
  }

  std::string no_timeouts_sql() const override { return "SET SESSION max_execution_time = 0"; }
};

}  // namespace

const Engine& mysql_engine() {
  static const OracleMysql engine;
  return engine;
}

}  // namespace poolchaos
