// round_trip WAY:HOST:PORT...
// Prints the median microseconds of SELECT 1 by each way: "bare" on a blocking client, or "pool" with a
// borrow from the reference pool around each. The ways take turns, so that they all meet the same noise.

#include <mysql.h>

#include <algorithm>
#include <iostream>

#include "drivers/reference/mysql/backend.hpp"
#include "drivers/reference/pool/pool.hpp"

namespace poolchaos::reference {
namespace {

using Query = std::function<bool()>;

Query bare_query(const Database& database) {
  const std::shared_ptr<MYSQL> client(mysql_init(nullptr), mysql_close);
  if (mysql_real_connect(client.get(), database.host.c_str(), database.user.c_str(),
                         database.password.c_str(), nullptr, database.port, nullptr, 0) == nullptr)
    throw std::runtime_error(mysql_error(client.get()));
  return [client] {
    if (mysql_query(client.get(), "SELECT 1") != 0) return false;
    mysql_free_result(mysql_store_result(client.get()));
    return true;
  };
}

struct QuietPool : PoolObserver, BorrowerObserver {
  explicit QuietPool(const Database& database)
      : backend(make_mysql_backend(database, {})),
        pool(config(), *backend, system_lookup(database.host), *this) {}

  static PoolConfig config() {
    PoolConfig config;
    config.timeouts[Layer::acquire] = Duration(5'000);
    config.timeouts[Layer::statement] = Duration(10'000);
    config.timeouts[Layer::socket] = Duration(20'000);
    return config;
  }

  void discarded(const Endpoint& /*endpoint*/, std::string_view /*reason*/) override {}
  void counts_changed(const PoolCounts& /*counts*/) override {}

  std::unique_ptr<Backend> backend;
  Pool pool;
};

Query pool_query(const Database& database) {
  return [quiet = std::make_shared<QuietPool>(database)] {
    const Acquired acquired = quiet->pool.acquire(*quiet);
    return acquired.loan && !acquired.loan->query("SELECT 1", std::nullopt).error;
  };
}

void compare(const std::vector<std::string>& ways) {
  const char* password = std::getenv("POOLCHAOS_PASSWORD");
  if (password == nullptr) throw std::runtime_error("run this under poolchaos exec");
  std::vector<Query> queries;
  for (const std::string& way : ways) {
    const size_t first = way.find(':');
    const size_t last = way.rfind(':');
    const Database database{"mariadb",
                            way.substr(first + 1, last - first - 1),
                            static_cast<uint16_t>(std::stoi(way.substr(last + 1))),
                            "poolchaos",
                            "poolchaos",
                            password};
    queries.push_back(way.starts_with("pool") ? pool_query(database) : bare_query(database));
  }
  constexpr size_t kTurn = 200;
  constexpr size_t kQueries = 20'000;
  std::vector<std::vector<double>> times(ways.size());
  for (size_t count = 0; count < kQueries * ways.size(); ++count) {
    const size_t way = count / kTurn % ways.size();
    const auto began = std::chrono::steady_clock::now();
    if (!queries[way]()) throw std::runtime_error("a query failed by " + ways[way]);
    times[way].push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began).count());
  }
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    std::cout << each[each.size() / 2] << "\n";
  }
}

}  // namespace
}  // namespace poolchaos::reference

int main(int argc, char** argv) {
  try {
    poolchaos::reference::compare({argv + 1, argv + argc});
  } catch (const std::exception& problem) {
    std::cerr << problem.what() << "\n";
    return 1;
  }
}
