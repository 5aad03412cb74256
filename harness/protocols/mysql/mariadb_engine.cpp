#include <fcntl.h>

#include "harness/base/error.hpp"
#include "harness/os/tools.hpp"
#include "harness/protocols/mysql/family.hpp"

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
    // On a disk, the redo log's last block is padded with old records. In the lab the log is mapped into
    // memory and no mark follows its end, so recovery after a crash could replay those and fail. Resizing
    // makes a clean log.
    Command first = command;
    first.arguments.emplace_back("--innodb-log-file-size=5M");
    run_to_end(first, 2min);
    command.descriptors.clear();
    run_to_end(command, 2min);
  }

  std::string recipe() const override { return MysqlFamily::recipe() + "with a clean log"; }

  Command command(const ServerSite& site) const override {
    Command command = MysqlFamily::command(site);
    // From 11.4 it would make a certificate of its own, and drivers that prefer TLS would hide their SQL from
    // the wire. This stands before the user's settings, and after --no-defaults, which must be first.
    if (!site.tls && !site.settings.contains("ssl_cert") && !site.settings.contains("ssl-cert"))
      command.arguments.insert(command.arguments.begin() + 2, "--skip-ssl");
    return command;
  }

 private:
  std::string set_up_sql() const override {
    return "FLUSH PRIVILEGES;\n"
           "CREATE USER root@localhost;\n"
           "GRANT ALL ON *.* TO root@localhost WITH GRANT OPTION;\n" +
           account_and_tables_sql("mariadb");
  }

  Names replication_options(const ReplicationSite& replication) const override {
    // By default it would commit before it waits, and give up waiting after 10 s.
    return {"--log-slave-updates",
            "--rpl-semi-sync-master-wait-point=AFTER_SYNC",
            "--rpl-semi-sync-master-timeout=4294967295",
            "--rpl-semi-sync-slave-kill-conn-timeout=1",
            fmt::format("--rpl-semi-sync-master-enabled={:d}", !replication.awaited.empty()),
            fmt::format("--rpl-semi-sync-slave-enabled={:d}", replication.acknowledges)};
  }

  Names own_storage_options() const override {
    return {"--innodb-log-file-size=4M",
            "--innodb-data-file-path=ibdata1:4M:autoextend",
            "--innodb-temp-data-file-path=ibtmp1:3M:autoextend",
            "--innodb-stats-persistent=0",
            "--key-buffer-size=1M",
            "--aria-pagecache-buffer-size=2M"};
  }
};

const KnownEngine kMariadb("mariadb", std::make_shared<MariaDb>());

}  // namespace
}  // namespace poolchaos
