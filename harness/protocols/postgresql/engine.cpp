#include <sched.h>

#include <algorithm>
#include <csignal>

#include "harness/base/error.hpp"
#include "harness/lab/servers/container.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/tools.hpp"
#include "harness/os/user.hpp"
#include "harness/protocols/postgresql/replication.hpp"

namespace poolchaos {
namespace {

/// The pool's account is no superuser, but may use whatever tables a scenario's set-up makes.
constexpr std::string_view kPostgresSetUp =
    "CREATE ROLE poolchaos LOGIN PASSWORD 'poolchaos'\n"
    "GRANT ALL ON SCHEMA public TO poolchaos\n"
    "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO poolchaos\n"
    "ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO poolchaos\n"
    "CREATE TABLE poolchaos_writes (id BIGSERIAL PRIMARY KEY, tag TEXT)\n"
    "CREATE TABLE poolchaos_locks (id BIGINT PRIMARY KEY)\n";

/// Small, quiet and quick to start. None of these changes what a client sees.
const Names kPostgresDefaults{"max_connections=1100",
                              "shared_buffers=16MB",
                              "fsync=off",
                              "autovacuum=off",
                              "jit=off",
                              "wal_level=minimal",
                              "max_wal_senders=0",
                              "max_logical_replication_workers=0",
                              "bgwriter_delay=10s",
                              "wal_writer_delay=10s",
                              "log_checkpoints=off"};

/// The log is kept for a replica that has been cut off.
const Names kPostgresReplication{"wal_level=replica", "max_wal_senders=40", "wal_keep_size=256MB"};

/// PostgreSQL refuses to run as root, so root is made out to be nobody.
Command not_as_root(Command command) {
  if (::geteuid() == 0) {
    command.new_namespaces |= CLONE_NEWUSER;
    command.user = kNobody;
  }
  return command;
}

/// Debian keeps each major version's programs in a folder of their own. The newest comes first.
std::vector<Path> postgresql_folders() {
  std::vector<Path> folders;
  std::error_code none;
  for (const auto& version : std::filesystem::directory_iterator("/usr/lib/postgresql", none))
    folders.push_back(version.path() / "bin");
  std::ranges::sort(folders, [](const Path& left, const Path& right) {
    return ::strverscmp(left.c_str(), right.c_str()) > 0;
  });
  return folders;
}

class PostgreSql : public Engine {
 public:
  Path find_program() const override {
    return require_tool({"postgres", "POOLCHAOS_POSTGRES", "postgresql", postgresql_folders()});
  }

  std::optional<Path> find_version(const std::string& version) const override {
    if (environment("POOLCHAOS_POSTGRES")) return std::nullopt;
    const std::string major = version.substr(0, version.find('.'));
    if (Path debians = Path("/usr/lib/postgresql") / major / "bin/postgres"; is_program(debians))
      return debians;
    if (const Path unpacked = cache_folder().value_or("") / "tools/postgresql";
        exists(unpacked / "usr/lib/postgresql" / major))
      return unpacked / "bin/postgres";
    const auto fetched = [&] { return poolchaos::find_program("postgres" + major, cached_tool_folders()); };
    if (!fetched()) try_fetching("postgresql" + major);
    return fetched();
  }

  void initialise_as_shipped(const Path& program, const Path& data) const override {
    run_to_end(
        not_as_root({{canonical(program).parent_path() / "initdb", "--pgdata", data, "--username=postgres",
                      "--auth=trust", "--no-locale", "--encoding=UTF8", "--wal-segsize=1", "--no-sync"}}),
        5min);
  }

  void initialise(const Path& program, const Path& data) const override {
    initialise_as_shipped(program, data);
    const auto run_sql = [&](const char* database, std::string_view sql) {
      Pipe input = make_pipe();
      write_all(Fd(std::move(input.write)).get(), sql, "a pipe");
      run_to_end(not_as_root({.arguments = {program, "--single", "-D", data, "-F", "-c", "exit_on_error=on",
                                            database},
                              .descriptors = {{0, input.read.get()}}}),
                 1min);
    };
    // Each database costs time to copy, so the administrator's own becomes the pool's, and no template is
    // kept.
    run_sql("template1", "ALTER DATABASE postgres RENAME TO poolchaos\n");
    run_sql(kAccount, std::string(kPostgresSetUp) +
                          "UPDATE pg_database SET datistemplate = false\nDROP DATABASE template0\nDROP "
                          "DATABASE template1\n");
  }

  bool can_initialise_here() const override {
    // initdb wants its user to have a name, which one from `docker run --user` does not.
    if (!listed_home()) return false;
    try {
      run_to_end(not_as_root({{"/bin/true"}}), 10s);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  std::string recipe() const override { return std::string(kPostgresSetUp); }

  Command command(const ServerSite& site) const override {
    const Path data = site.folder / "data";
    permissions(data, std::filesystem::perms::owner_all);
    write_file(data / "pg_hba.conf",
               fmt::format("local all all trust\n{0} all all all {2}\n{0} replication {1} all trust\n",
                           site.tls ? "hostssl" : "host", kReplicator,
                           site.account && site.account->password.empty() ? "trust" : "password"));
    std::string changeable = site.read_only ? "default_transaction_read_only = on\n" : "";
    for (const auto& [name, value] : postgresql_replication_settings(site))
      changeable += fmt::format("{} = '{}'\n", name, value);
    write_file(data / "postgresql.auto.conf", changeable);
    if (site.replication.is_replica) write_file(data / "standby.signal", "");
    Names settings = kPostgresDefaults;
    if (site.replication.is_on) std::ranges::copy(kPostgresReplication, std::back_inserter(settings));
    const auto set = [&](std::string_view name, const std::string& value) {
      settings.push_back(fmt::format("{}={}", name, value));
    };
    // Of two values the later counts, so the user's come after the defaults and before what the lab relies
    // on.
    for (const auto& [name, value] : site.settings) set(name, value);
    set("listen_addresses", site.address);
    set("port", std::to_string(site.port));
    set("unix_socket_directories", site.folder);
    set("track_activities", "on");
    set("poolchaos.number", std::to_string(site.number));
    if (site.tls) {
      set("ssl", "on");
      set("ssl_cert_file", site.folder / "cert.pem");
      set("ssl_key_file", site.folder / "key.pem");
    }
    // Its children leave its process group, so only a PID namespace lets a crash take them all at once.
    Command command{.arguments = {site.program, "-D", data}, .new_namespaces = CLONE_NEWPID};
    for (const std::string& setting : settings)
      command.arguments.insert(command.arguments.end(), {"-c", setting});
    return not_as_root(command);
  }

  Path socket(const ServerSite& site) const override {
    return site.folder / fmt::format(".s.PGSQL.{}", site.port);
  }
  int stop_signal() const override { return SIGINT; }
};

const KnownEngine kPostgresEngine("postgresql", std::make_shared<PostgreSql>());

}  // namespace
}  // namespace poolchaos
