#include "harness/os/apparmor.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/tools.hpp"
#include "harness/protocols/mysql/family.hpp"

namespace poolchaos {
namespace {

std::string objection_to_mysqld(const Path& program) {
  if (canonical(program).filename() == "mariadbd") return "it is MariaDB, not Oracle's MySQL";
  const Path profile = apparmor_profile_of(canonical(program));
  return profile.empty()
             ? ""
             : fmt::format("AppArmor keeps it to the system's own data folder, by {}", profile.string());
}

class OracleMysql : public MysqlFamily {
 public:
  Path find_program() const override {
    Path installed = cache_folder().value_or("") / "mysql-8.4/bin/mysqld";
    if (!environment("POOLCHAOS_MYSQLD") && exists(installed)) return installed;
    return require_tool(
        {"mysqld", "POOLCHAOS_MYSQLD", "mysql", {"/usr/sbin", installed.parent_path()}, objection_to_mysqld});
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

  Command command(const ServerSite& site) const override {
    // Copies of one data directory would share a UUID, and refuse to follow each other.
    if (site.replication.is_on) {
      write_file(site.folder / "data/auto.cnf",
                 fmt::format("[auto]\nserver-uuid=00000000-0000-0000-0000-{:012}\n", site.number));
    }
    Command command = MysqlFamily::command(site);
    if (site.account) command.arguments.emplace_back("--loose-mysql-native-password=ON");
    return command;
  }

 private:
  Names replication_options(const ReplicationSite& replication) const override {
    // By default it would give up waiting after 10 s.
    return {"--gtid-mode=ON",
            "--enforce-gtid-consistency=ON",
            "--replica-parallel-workers=1",
            "--plugin-load-add=semisync_source.so;semisync_replica.so",
            "--rpl-semi-sync-source-timeout=4294967295",
            fmt::format("--rpl-semi-sync-source-enabled={:d}", !replication.awaited.empty()),
            fmt::format("--rpl-semi-sync-replica-enabled={:d}", replication.acknowledges)};
  }

  /// MySQL has no RETURNING, so a function inserts and says which server did.
  std::string set_up_sql() const override {
    return account_and_tables_sql("mysql") +
           "DELIMITER $$\n"
           "CREATE FUNCTION poolchaos.poolchaos_write(new_tag VARCHAR(64)) RETURNS INT MODIFIES SQL DATA "
           "SQL SECURITY INVOKER BEGIN INSERT INTO poolchaos_writes (tag) VALUES (new_tag); RETURN "
           "@@server_id; END$$\n";
  }

  Names own_storage_options() const override {
    return {"--innodb-redo-log-capacity=8M",
            "--innodb-read-io-threads=1",
            "--innodb-write-io-threads=1",
            "--innodb-purge-threads=1",
            "--innodb-log-writer-threads=OFF",
            "--performance-schema=OFF",
            "--skip-log-bin",
            "--mysqlx=OFF",
            "--event-scheduler=OFF",
            "--auto-generate-certs=OFF",
            "--sha256-password-auto-generate-rsa-keys=OFF",
            "--caching-sha2-password-auto-generate-rsa-keys=OFF"};
  }
};

const KnownEngine kOracleEngine("mysql", std::make_shared<OracleMysql>());

}  // namespace
}  // namespace poolchaos
