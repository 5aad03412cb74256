#include <fcntl.h>

#include "harness/base/error.hpp"
#include "harness/os/tools.hpp"
#include "harness/servers/mysql_family.hpp"

namespace poolchaos {
namespace {

Path system_tables_script(const Path& program) {
  for (const Path& prefix : {canonical(program).parent_path().parent_path(), Path("/usr")}) {
    for (const char* folder : {"share/mariadb", "share/mysql", "share"}) {
      for (const char* name : {"mariadb_system_tables.sql", "mysql_system_tables.sql"}) {
        if (exists(prefix / folder / name)) return prefix / folder / name;
      }
    }
  }
  throw Error("cannot find mysql_system_tables.sql, which belongs with {}", program.string());
}

class MariaDb : public MysqlFamily {
 public:
  std::string name() const override { return "mariadb"; }

  Path find_program() const override {
    return require_tool({"mariadbd", "POOLCHAOS_MARIADBD", "mariadb", {"/usr/sbin", "/usr/libexec"}});
  }

  void initialise(const Path& program, const Path& data) const override {
    // This is what mariadb-install-db does, which needs tools that mariadb-server-core does not bring.
    const Path script = data / "set-up.sql";
    write_file(script, "CREATE DATABASE mysql;\nUSE mysql;\n" + read_file(system_tables_script(program)) +
                           set_up_sql());
    const Fd input = open_file(script, O_RDONLY);
    remove(script);
    Command command{.arguments = {program, "--no-defaults", "--bootstrap", "--datadir=" + data.string(),
                                  "--tmpdir=" + data.string(), "--log-warnings=0"},
                    .descriptors = {{0, input.get()}}};
    for (const std::string& option : storage_options()) command.arguments.push_back(option);
    run_to_end(command, 2min);
  }

  Command command(const ServerSite& site) const override {
    Command command = MysqlFamily::command(site);
    // From 11.4 it would make a certificate of its own, and drivers that prefer TLS would hide their SQL from
    // the wire. This stands before the user's settings, and after --no-defaults, which must be first.
    if (!site.tls && !site.settings.contains("ssl_cert") && !site.settings.contains("ssl-cert"))
      command.arguments.insert(command.arguments.begin() + 2, "--skip-ssl");
    return command;
  }

  std::string recipe() const override { return join(storage_options()) + set_up_sql(); }

  std::string write_sql(const std::string& tag) const override {
    return fmt::format("INSERT INTO poolchaos_writes (tag) VALUES ('{}') RETURNING @@server_id", tag);
  }

  std::string slow_sql(Duration length) const override {
    // It waits for a replication position that never comes. SLEEP will not do: it stops when its client goes,
    // and killing several at once can take two seconds.
    return fmt::format("SELECT MASTER_GTID_WAIT('77-77-77', {:.6f})", to_seconds(length));
  }

  bool is_server_timeout(const Json& error) const override {
    constexpr int kLockWaitTimeout = 1205;
    constexpr int kStatementTimeout = 1969;
    const auto code = member<long long>(error, "code");
    return code == kLockWaitTimeout || code == kStatementTimeout;
  }

 private:
  std::string set_up_sql() const {
    return "FLUSH PRIVILEGES;\n"
           "CREATE USER root@localhost;\n"
           "GRANT ALL ON *.* TO root@localhost WITH GRANT OPTION;\n" +
           account_and_tables_sql();
  }

  Names storage_options() const override {
    return {"--innodb-buffer-pool-size=16M",
            "--innodb-log-file-size=4M",
            "--innodb-log-buffer-size=2M",
            "--innodb-data-file-path=ibdata1:4M:autoextend",
            "--innodb-temp-data-file-path=ibtmp1:3M:autoextend",
            "--innodb-autoextend-increment=1",
            "--innodb-doublewrite=0",
            "--innodb-flush-method=fsync",
            "--innodb-use-native-aio=0",
            "--innodb-stats-persistent=0",
            "--innodb-buffer-pool-load-at-startup=0",
            "--innodb-buffer-pool-dump-at-shutdown=0",
            "--key-buffer-size=1M",
            "--aria-pagecache-buffer-size=2M"};
  }

  std::string no_timeouts_sql() const override { return "SET SESSION max_statement_time = 0"; }
};

}  // namespace

const Engine& mariadb_engine() {
  static const MariaDb engine;
  return engine;
}

}  // namespace poolchaos
