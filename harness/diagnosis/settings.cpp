#include "harness/diagnosis/settings.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

using NameTable = std::map<std::string, std::string>;

/// Where a pool is not known to have such a setting, these say what to look for.
const NameTable kPlainNames{{"acquire", "a limit on the wait for a connection"},
                            {"connect", "a connect timeout"},
                            {"validation", "a validation timeout"},
                            {"statement", "a statement timeout"},
                            {"transaction", "a transaction timeout"},
                            {"socket", "a socket timeout"},
                            {"size", "the pool's size"},
                            {"idle", "an idle timeout or a keepalive"},
                            {"dns", "the lifetime of the DNS cache"},
                            {"lifetime", "a maximum connection lifetime"}};

/// By driver, by ecosystem, or by either with the protocol after a slash.
const std::map<std::string, NameTable> kOwnNames{
    {"reference",
     {{"acquire", "timeouts.acquire"},
      {"connect", "timeouts.connect"},
      {"validation", "timeouts.validation"},
      {"statement", "timeouts.statement"},
      {"transaction", "timeouts.transaction"},
      {"socket", "timeouts.socket"},
      {"size", "max_size"},
      {"idle", "idle_timeout or keepalive"},
      {"validate", "validate_on_borrow"},
      {"events", "failover_events"},
      {"dns", "dns_cache"},
      {"lifetime", "max_lifetime"},
      {"read_only", "discard_on_read_only"},
      {"reclaim", "reclaim_after"}}},
    {"jdbc",
     {{"connect", "connectTimeout"},
      {"socket", "socketTimeout"},
      {"statement", "the query timeout (setQueryTimeout)"},
      {"transaction", "the @Transactional timeout"},
      {"dns", "networkaddress.cache.ttl"}}},
    {"jdbc/postgresql", {{"connect", "connectTimeout and loginTimeout"}}},
    {"hikaricp",
     {{"acquire", "connectionTimeout"},
      {"validation", "validationTimeout"},
      {"size", "maximumPoolSize"},
      {"idle", "keepaliveTime or maxLifetime"},
      {"lifetime", "maxLifetime"}}},
    // Several versions of Druid ping MySQL with no limit, whatever validationQueryTimeout says.
    {"druid",
     {{"acquire", "maxWait"},
      {"validation", "socketTimeout"},
      {"size", "maxActive"},
      {"idle", "minEvictableIdleTimeMillis or keepAlive"},
      {"validate", "testOnBorrow"},
      {"lifetime", "phyTimeoutMillis"},
      {"give_up", "breakAfterAcquireFailure"},
      {"reclaim", "removeAbandoned"}}},
    {"bonecp",
     {{"acquire", "connectionTimeoutInMs"},
      {"validation", "socketTimeout"},
      {"size", "maxConnectionsPerPartition"},
      {"idle", "idleMaxAgeInSeconds or idleConnectionTestPeriodInSeconds"},
      {"validate", "idleConnectionTestPeriodInSeconds"},
      {"lifetime", "maxConnectionAgeInSeconds"}}},
    {"dbcp2",
     {{"acquire", "maxWaitMillis"},
      {"validation", "validationQueryTimeout"},
      {"size", "maxTotal"},
      {"idle", "minEvictableIdleTimeMillis with timeBetweenEvictionRunsMillis"},
      {"validate", "testOnBorrow"},
      {"lifetime", "maxConnLifetimeMillis"},
      {"reclaim", "removeAbandonedOnBorrow"}}},
    {"commons-pool",
     {{"acquire", "maxWait"},
      {"validation", "socketTimeout"},
      {"size", "maxActive"},
      {"idle", "minEvictableIdleTimeMillis with timeBetweenEvictionRunsMillis"},
      {"validate", "testOnBorrow"}}},
    {"c3p0",
     {{"acquire", "checkoutTimeout"},
      {"validation", "connectionIsValidTimeout"},
      {"size", "maxPoolSize"},
      {"idle", "maxIdleTime or idleConnectionTestPeriod"},
      {"validate", "testConnectionOnCheckout"},
      {"lifetime", "maxConnectionAge"},
      {"give_up", "breakAfterAcquireFailure"},
      {"reclaim", "unreturnedConnectionTimeout"}}},
    {"tomcat-jdbc",
     {{"acquire", "maxWait"},
      {"validation", "validationQueryTimeout"},
      {"size", "maxActive"},
      {"idle", "testWhileIdle or maxAge"},
      {"validate", "testOnBorrow"},
      {"lifetime", "maxAge"},
      {"reclaim", "removeAbandoned"}}},
    {"go-sql",
     {{"acquire", "a deadline on the context"},
      {"statement", "a deadline on the query's context"},
      {"transaction", "a deadline on BeginTx's context"},
      {"size", "SetMaxOpenConns"},
      {"idle", "SetConnMaxIdleTime"},
      {"lifetime", "SetConnMaxLifetime"},
      {"validation", "a deadline on the context"}}},
    {"go-sql/mysql",
     {{"connect", "timeout and readTimeout"}, {"socket", "readTimeout"}, {"read_only", "rejectReadOnly"}}},
    {"go-sql/postgresql", {{"connect", "connect_timeout"}, {"socket", "a deadline on the query's context"}}},
    {"sqlalchemy",
     {{"acquire", "pool_timeout"},
      {"connect", "connect_timeout"},
      {"size", "pool_size and max_overflow"},
      {"idle", "pool_recycle"},
      {"lifetime", "pool_recycle"},
      {"validate", "pool_pre_ping"}}},
    {"sqlalchemy/mysql",
     {{"socket", "read_timeout"},
      {"validation", "read_timeout"},
      {"connect", "connect_timeout and read_timeout"}}},
    {"sqlalchemy/postgresql",
     {{"socket", "tcp_user_timeout and keepalives_idle"}, {"validation", "tcp_user_timeout"}}},
    {"node-mysql2",
     {{"connect", "connectTimeout"},
      {"statement", "the query's timeout"},
      {"socket", "the query's timeout, and destroy the connection when it fires"},
      {"size", "connectionLimit"},
      {"idle", "keepAliveInitialDelay, or idleTimeout with maxIdle"}}},
    {"node-pg",
     {{"acquire", "connectionTimeoutMillis"},
      {"connect", "connectionTimeoutMillis"},
      {"statement", "statement_timeout"},
      {"socket", "query_timeout"},
      {"size", "max"},
      {"idle", "idleTimeoutMillis"},
      {"lifetime", "maxLifetimeSeconds"}}},
};

bool is_turned_on(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number()) return value.get<double>() > 0;
  return value.is_string() ? !contains({"", "0", "0s", "-1", "false"}, value.get<std::string>())
                           : !value.is_null();
}

}  // namespace

Settings::Settings(const Pool& pool, const std::string& engine, const History& history)
    : names_(kPlainNames) {
  const std::string protocol = engine == "postgresql" ? "/postgresql" : "/mysql";
  for (const std::string& key :
       {pool.ecosystem, pool.ecosystem + protocol, pool.driver, pool.driver + protocol}) {
    if (!kOwnNames.contains(key)) continue;
    for (const auto& [what, name] : kOwnNames.at(key)) names_[what] = name;
  }
  const auto add_those_on = [this](const Json& settings, bool only_switches) {
    for (const auto& [name, value] : settings.items()) {
      if (is_turned_on(value) && (value.is_boolean() || !only_switches)) on_.insert(name);
    }
  };
  for (const char* key : {"settings", "connection"}) add_those_on(pool.file.value(key, Json()), false);
  if (history.knows_timeouts()) add_those_on(history.start.at("effective").value("settings", Json()), true);
  // It takes the place of validate_on_borrow.
  if (on_.contains("validate_after_idle")) names_["validate"] = "validate_after_idle";
  for (const Layer& layer : kPoolLayers) {
    if (history.timeout(layer) || pool.timeouts.contains(layer)) layers_.insert(layer);
  }
}

std::string Settings::turned_on(const std::string& what) const {
  Names words = split(replaced(name(what), ",", ""), ' ');
  std::erase_if(words, [this](const std::string& word) { return !on_.contains(word); });
  return join(words, " with ");
}

bool Settings::is_set(const std::string& what) const {
  // In some libraries one setting serves two layers.
  return !turned_on(what).empty() || std::ranges::any_of(layers_, [&](const Layer& layer) {
    return layer == what || name(layer) == name(what);
  });
}

}  // namespace poolchaos
