#include "harness/servers/mariadb.hpp"

#include <fcntl.h>

#include "harness/base/error.hpp"
#include "harness/servers/mysql_session.hpp"

namespace poolchaos {
namespace {

/// The pool's account has no SUPER privilege, so read_only and max_connections bind it as they would in
/// production.
constexpr std::string_view kMariaDbSetUp =
    "FLUSH PRIVILEGES;\n"
    "CREATE USER root@localhost;\n"
    "GRANT ALL ON *.* TO root@localhost WITH GRANT OPTION;\n"
    "CREATE DATABASE poolchaos;\n"
    "CREATE USER poolchaos IDENTIFIED BY 'poolchaos';\n"
    "GRANT ALL ON poolchaos.* TO poolchaos;\n"
    "CREATE TABLE poolchaos.poolchaos_writes (id BIGINT AUTO_INCREMENT PRIMARY KEY, tag VARCHAR(64));\n";

/// Small and quick to start. None of these changes what a client sees.
const Names kMariaDbStorage{"--innodb-buffer-pool-size=16M",
                            "--innodb-log-file-size=4M",
                            "--innodb-log-buffer-size=2M",
                            "--innodb-data-file-path=ibdata1:4M:autoextend",
                            "--innodb-temp-data-file-path=ibtmp1:3M:autoextend",
                            "--innodb-doublewrite=0",
                            "--innodb-autoextend-increment=1",
                            "--innodb-flush-method=fsync",
                            "--innodb-use-native-aio=0",
                            "--innodb-stats-persistent=0",
                            "--innodb-buffer-pool-load-at-startup=0",
                            "--innodb-buffer-pool-dump-at-shutdown=0",
                            "--key-buffer-size=1M",
                            "--aria-pagecache-buffer-size=2M"};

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

class MariaDb : public Engine {
 public:
  std::string name() const override { return "mariadb"; }
  int port() const override { return 3306; }

  Path find_program() const override {
    return require_program("POOLCHAOS_MARIADBD", "mariadbd", {"/usr/sbin", "/usr/libexec"},
                           "run `sudo apt-get install mariadb-server-core`");
  }

  void initialise(const Path& program, const Path& data) const override {
    // This is what mariadb-install-db does, which needs tools that mariadb-server-core does not bring.
    const Path script = data / "set-up.sql";
    write_file(script, "CREATE DATABASE mysql;\nUSE mysql;\n" + read_file(system_tables_script(program)) +
                           std::string(kMariaDbSetUp));
    const Fd input = open_file(script, O_RDONLY);
    remove(script);
    Command command{.arguments = {program, "--no-defaults", "--bootstrap", "--datadir=" + data.string(),
                                  "--tmpdir=" + data.string(), "--log-warnings=0"},
                    .descriptors = {{0, input.get()}}};
    command.arguments.insert(command.arguments.end(), kMariaDbStorage.begin(), kMariaDbStorage.end());
    run_to_end(command, 2min);
  }

  std::string recipe() const override { return join(kMariaDbStorage) + std::string(kMariaDbSetUp); }

  Command command(const ServerSite& site) const override {
    Names arguments{site.program,
                    "--no-defaults",
                    "--user=root",
                    "--datadir=" + (site.folder / "data").string(),
                    "--tmpdir=" + site.folder.string(),
                    "--socket=" + (site.folder / "socket").string(),
                    "--pid-file=" + (site.folder / "pid").string(),
                    fmt::format("--server-id={}", site.number),
                    "--bind-address=0.0.0.0",
                    "--skip-name-resolve",
                    "--max-connections=4096",
                    "--character-set-server=utf8mb4"};
    arguments.insert(arguments.end(), kMariaDbStorage.begin(), kMariaDbStorage.end());
    return {.arguments = arguments};
  }

  std::unique_ptr<Session> connect(const ServerSite& site) const override {
    return connect_to_mysql(site.folder / "socket");
  }

  std::string read_sql() const override { return "SELECT @@server_id"; }

  std::string write_sql(const std::string& tag) const override {
    return fmt::format("INSERT INTO poolchaos_writes (tag) VALUES ('{}') RETURNING @@server_id", tag);
  }

  std::string slow_sql(Duration length) const override {
    // It waits for a replication position that never comes. SLEEP will not do: it stops when its client goes,
    // and killing several at once can take two seconds.
    return fmt::format("SELECT MASTER_GTID_WAIT('77-77-77', {:.6f})", to_seconds(length));
  }

  std::string sessions_sql() const override {
    return "SELECT SUBSTRING_INDEX(host, ':', -1), info, trx_id IS NOT NULL FROM "
           "information_schema.processlist "
           "LEFT JOIN information_schema.innodb_trx ON trx_mysql_thread_id = id WHERE user = 'poolchaos'";
  }

  bool is_server_timeout(const Json& error) const override {
    constexpr int kLockWaitTimeout = 1205;
    constexpr int kStatementTimeout = 1969;
    const auto code = member<long long>(error, "code");
    return code == kLockWaitTimeout || code == kStatementTimeout;
  }
};

}  // namespace

const Engine& mariadb_engine() {
  static const MariaDb engine;
  return engine;
}

}  // namespace poolchaos
