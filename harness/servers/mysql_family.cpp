#include "harness/servers/mysql_family.hpp"

#include <csignal>

#include "harness/base/error.hpp"
#include "harness/servers/mysql_session.hpp"

namespace poolchaos {

Command MysqlFamily::command(const ServerSite& site) const {
  const auto path = [&](const char* option, const char* name) {
    return fmt::format("--{}={}", option, (site.folder / name).string());
  };
  Names arguments{site.program, "--no-defaults", "--user=root", "--max-connections=4096",
                  "--character-set-server=utf8mb4"};
  const auto add = [&](const Names& more) { arguments.insert(arguments.end(), more.begin(), more.end()); };
  add(storage_options());
  // Of two values the later counts, so the user's come after the defaults and before what the lab relies on.
  for (const auto& [name, value] : site.settings) add({fmt::format("--{}={}", name, value)});
  add({path("datadir", "data"), path("tmpdir", ""), path("socket", "socket"), path("pid-file", "pid"),
       fmt::format("--server-id={}", site.number), fmt::format("--port={}", port()),
       "--bind-address=" + site.address, "--skip-name-resolve"});
  if (site.tls)
    add({path("ssl-cert", "cert.pem"), path("ssl-key", "key.pem"), "--require-secure-transport=ON"});
  if (site.read_only) add({"--read-only=ON"});
  return {.arguments = arguments};
}

int MysqlFamily::stop_signal() const {
  return SIGTERM;
}

std::unique_ptr<Session> MysqlFamily::connect(const ServerSite& site) const {
  auto session = connect_to_mysql(site.folder / "socket");
  session->query(no_timeouts_sql());
  session->query("SET autocommit = 1, SESSION wait_timeout = 31536000");
  session->query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE");
  return session;
}

void MysqlFamily::apply_read_only(Session& session, const ServerSite& site) const {
  // It waits for running writes, which may be waiting for the harness in turn.
  session.query("SET SESSION lock_wait_timeout = 1");
  try {
    session.query(fmt::format("SET GLOBAL read_only = {}", site.read_only ? "ON" : "OFF"));
  } catch (const Error& problem) {
    throw Error("it cannot turn read-only while a write or a lock wait is running ({})", problem.what());
  }
}

void MysqlFamily::kill_sessions(Session& session) const {
  for (const Row& row :
       session.query("SELECT id FROM information_schema.processlist WHERE user = 'poolchaos'")) {
    try {
      session.query("KILL CONNECTION " + row.at(0).value());
    } catch (const Error&) {
      // It may have ended by itself meanwhile.
      if (!session.query("SELECT 1 FROM information_schema.processlist WHERE id = " + *row.at(0)).empty())
        throw;
    }
  }
}

std::string MysqlFamily::fetch_sql(long long rows, long long bytes_each) const {
  return fmt::format("SELECT REPEAT('x', {}) FROM {}", bytes_each, numbers_sql(rows));
}

std::string MysqlFamily::sessions_sql() const {
  return "SELECT SUBSTRING_INDEX(host, ':', -1), info, trx_id IS NOT NULL FROM "
         "information_schema.processlist "
         "LEFT JOIN information_schema.innodb_trx ON trx_mysql_thread_id = id WHERE host LIKE '%:%'";
}

std::optional<size_t> MysqlFamily::preamble(std::string_view sent) const {
  // A request for TLS is a packet of 32 bytes after a header of 4. A login is longer.
  if (sent.size() < 3) return std::nullopt;
  return sent.starts_with(std::string_view("\x20\0\0", 3)) ? 36 : 0;
}

std::string MysqlFamily::account_and_tables_sql() const {
  return fmt::format(
      "CREATE DATABASE poolchaos;\n"
      "CREATE USER poolchaos IDENTIFIED BY '{}';\n"
      "GRANT ALL ON poolchaos.* TO poolchaos;\n"
      "CREATE TABLE poolchaos.poolchaos_writes (id BIGINT AUTO_INCREMENT PRIMARY KEY, tag VARCHAR(64));\n"
      "CREATE TABLE poolchaos.poolchaos_locks (id BIGINT PRIMARY KEY);\n",
      password());
}

std::string MysqlFamily::numbers_sql(long long count) {
  return fmt::format(
      "JSON_TABLE(CONCAT('[0', REPEAT(',0', {}), ']'), '$[*]' COLUMNS (n FOR ORDINALITY)) AS numbers",
      count - 1);
}

}  // namespace poolchaos
