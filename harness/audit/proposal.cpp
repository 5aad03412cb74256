#include "harness/audit/proposal.hpp"

#include <algorithm>

#include "harness/run/input_files.hpp"

namespace poolchaos {
namespace {

/// The bundled pool files meet budgets of this much.
constexpr Duration kBundledBudget = 1min;

/// A pool's setting for the longest life of a connection, and its unit; none if it takes a duration.
const std::map<std::string, std::pair<std::string, std::optional<Duration>>> kLifetimes{
    {"hikaricp", {"maxLifetime", 1ms}},
    {"druid", {"phyTimeoutMillis", 1ms}},
    {"dbcp2", {"maxConnLifetimeMillis", 1ms}},
    {"tomcat-jdbc", {"maxAge", 1ms}},
    {"c3p0", {"maxConnectionAge", 1s}},
    {"bonecp", {"maxConnectionAgeInSeconds", 1s}},
    {"sqlalchemy", {"pool_recycle", 1s}},
    {"node-pg", {"maxLifetimeSeconds", 1s}},
    {"go-sql", {"SetConnMaxLifetime", std::nullopt}},
    {"reference", {"max_lifetime", std::nullopt}}};

/// How large a pool is, is for its owner to say.
const Names kSizeSettings{"maxIdle",         "initialSize", "initialPoolSize",
                          "SetMaxIdleConns", "queueLimit",  "acquireIncrement"};

bool fails_in(const std::vector<RunReport>& runs, const Names& scenarios) {
  return std::ranges::any_of(runs, [&](const RunReport& run) {
    return contains(scenarios, run.scenario) && !run.result.is_null() && run.result.at("verdict") == "fail";
  });
}

Duration whole_seconds(Duration length) {
  return std::max<Duration>(std::chrono::floor<std::chrono::seconds>(length), 1s);
}

void propose_timeouts(const Pool& model, const Json& in_use, Duration budget, Proposal& proposal) {
  std::map<Layer, Duration> current;
  for (const auto& [layer, milliseconds] : in_use.items()) {
    if (milliseconds.is_number()) current[layer] = from_seconds(milliseconds.get<double>() / 1000);
  }
  for (const auto& [layer, length] : model.timeouts) {
    Duration wanted =
        whole_seconds(from_seconds(to_seconds(length) * to_seconds(budget) / to_seconds(kBundledBudget)));
    // A slow statement must be cancelled before its connection is given up.
    if (layer == "statement" && current.contains("socket"))
      wanted = std::min(wanted, whole_seconds(current.at("socket") * 2 / 3));
    // The gate has no transaction, so it could not show what a limit on them does.
    if (layer != "transaction" && (!current.contains(layer) || current.at(layer) > wanted))
      proposal.timeouts[layer] = wanted;
  }
}

/// The model's ways of finding dead connections, where the pool's owner has not chosen another.
void adopt_missing(const Json& model, const Json& own, const Json& in_use, const std::string& lifetime,
                   Json& proposed) {
  for (const auto& [name, value] : model.items()) {
    const Json current = own.value(name, in_use.value(name, Json()));
    const bool is_chosen = own.contains(name) && !value.is_boolean() && current != 0 && current != -1;
    if (name != lifetime && !contains(kSizeSettings, name) && !is_chosen && current != value)
      proposed[name] = value;
  }
}

}  // namespace

Proposal propose(const Pool& pool, const std::string& engine, const std::vector<RunReport>& runs,
                 const Budgets& budgets) {
  const auto has_run = [](const RunReport& run) { return run.result.contains("effective"); };
  const auto run = std::ranges::find_if(runs, has_run);
  if (run == runs.end() || pool.driver == "command" || pool.is_program()) return {};
  const Json& effective = run->result.at("effective");
  Pool model = load_pool(bundled_pool(pool.driver), Json::object());
  if (engine == "postgresql" && (pool.driver == "go-sql" || pool.driver == "sqlalchemy")) {
    // Their PostgreSQL drivers have neither.
    model.timeouts.erase("socket");
    model.file.erase("connection");
  }
  Proposal proposal;
  propose_timeouts(model, effective.value("timeouts", Json::object()),
                   std::min(budgets.hang, budgets.recovery), proposal);

  const auto lifetime = kLifetimes.find(pool.driver);
  const std::string lifetime_name = lifetime != kLifetimes.end() ? lifetime->second.first : "";
  const Json none = Json::object();
  if (fails_in(runs,
               {"idle-kill", "dead-connections", "dns-failover", "lost-request", "read-only-failover"})) {
    adopt_missing(model.file.value("settings", none), pool.file.value("settings", none),
                  effective.value("settings", none), lifetime_name, proposal.settings);
    adopt_missing(model.file.value("connection", none), pool.file.value("connection", none), none, "",
                  proposal.connection);
    if (pool.driver == "druid" && proposal.settings.contains("keepAlive")) {
      // It refuses to start unless the first of these is the longer.
      for (const char* name : {"keepAliveBetweenTimeMillis", "timeBetweenEvictionRunsMillis"})
        proposal.settings[name] = model.file.at("settings").at(name);
    }
  }
  const bool spots_read_only =
      proposal.settings.contains("discard_on_read_only") || proposal.connection.contains("rejectReadOnly");
  if (fails_in(runs, {"read-only-failover"}) && !spots_read_only && lifetime != kLifetimes.end()) {
    // HikariCP takes no less than 30 s.
    const Duration length =
        std::max<Duration>(whole_seconds(budgets.recovery * 2 / 3), pool.driver == "hikaricp" ? 30s : 1s);
    const auto& unit = lifetime->second.second;
    proposal.settings[lifetime_name] = unit ? Json(length / *unit) : Json(std::to_string(length / 1s) + "s");
    // It would have to be shorter still, and has nothing left to do.
    if (pool.driver == "hikaricp") proposal.settings["keepaliveTime"] = 0;
  }
  if (pool.ecosystem == "jdbc" && fails_in(runs, {"dns-failover", "read-only-failover"})) {
    const Json ttl = pool.request.value("jvm", none).value("dns_ttl", Json());
    if (!ttl.is_number() || ttl > to_milliseconds(5s)) proposal.dns_ttl = 5s;
  }
  return proposal;
}

}  // namespace poolchaos
