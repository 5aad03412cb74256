#include "harness/protocols/mysql/family.hpp"

namespace poolchaos {

Command MysqlFamily::command(const ServerSite& site) const {
  const auto path = [&](const char* option, const char* name) {
    return fmt::format("--{}={}", option, (site.folder / name).string());
  };
  Names arguments{site.program, "--no-defaults", "--user=root", "--max-connections=4096",
                  "--character-set-server=utf8mb4"};
  const auto add = [&](const Names& more) { arguments.insert(arguments.end(), more.begin(), more.end()); };
  add(storage_options());
  if (site.replication.is_on) {
    add({"--log-bin=binlog", "--relay-log=relay", "--binlog-format=ROW",
         "--log-bin-trust-function-creators=ON"});
    add(replication_options(site.replication));
  }
  // Of two values the later counts, so the user's come after the defaults and before what the lab relies on.
  for (const auto& [name, value] : site.settings) add({fmt::format("--{}={}", name, value)});
  add({path("datadir", "data"), path("tmpdir", ""), path("socket", "socket"), path("pid-file", "pid"),
       fmt::format("--server-id={}", site.number), fmt::format("--port={}", site.port),
       "--bind-address=" + site.address, "--skip-name-resolve"});
  if (site.tls)
    add({path("ssl-cert", "cert.pem"), path("ssl-key", "key.pem"), "--require-secure-transport=ON"});
  if (site.read_only) add({"--read-only=ON"});
  return {.arguments = arguments};
}

Names MysqlFamily::storage_options() const {
  Names options{"--innodb-buffer-pool-size=16M",
                "--innodb-log-buffer-size=2M",
                "--innodb-autoextend-increment=1",
                "--innodb-doublewrite=OFF",
                "--innodb-flush-method=fsync",
                "--innodb-use-native-aio=0",
                "--innodb-buffer-pool-load-at-startup=0",
                "--innodb-buffer-pool-dump-at-shutdown=0"};
  std::ranges::copy(own_storage_options(), std::back_inserter(options));
  return options;
}

std::string MysqlFamily::account_and_tables_sql(const std::string& engine) {
  return fmt::format(
      "CREATE DATABASE poolchaos;\n"
      "CREATE USER poolchaos IDENTIFIED BY '{}';\n"
      "GRANT ALL ON poolchaos.* TO poolchaos;\n"
      "CREATE TABLE poolchaos.poolchaos_writes (id BIGINT AUTO_INCREMENT PRIMARY KEY, tag VARCHAR(64));\n"
      "CREATE TABLE poolchaos.poolchaos_locks (id BIGINT PRIMARY KEY);\n",
      named(kEngines, engine).password);
}

}  // namespace poolchaos
