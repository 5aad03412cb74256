#include "drivers/reference/driver/protocol.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace poolchaos::reference {
namespace {

using Json = nlohmann::json;

// Ten years: far from overflowing the clock.
constexpr std::int64_t longest_ms = 10LL * 365 * 24 * 60 * 60 * 1000;
constexpr std::int64_t most_connections = 1'000'000;

std::int64_t integer_within(const Json& value, std::string_view name, std::int64_t least, std::int64_t most) {
  if (value.is_number_integer()) {
    if (const auto number = value.get<std::int64_t>(); number >= least && number <= most) return number;
  }
  throw std::invalid_argument(
      fmt::format("{} must be a whole number from {} to {}, not {}", name, least, most, value.dump()));
}

void read_timeout(const std::string& name, const Json& value, Timeouts& timeouts) {
  const auto* layer = std::ranges::find(all_layers, name, name_of);
  if (layer == std::end(all_layers)) throw std::invalid_argument(fmt::format("unknown timeout \"{}\"", name));
  timeouts[*layer] = Duration(integer_within(value, fmt::format("timeouts.{} (ms)", name), 1, longest_ms));
}

void read_setting(const std::string& name, const Json& value, PoolConfig& config) {
  if (name == "validate_on_borrow") {
    if (!value.is_boolean()) throw std::invalid_argument("settings.validate_on_borrow must be true or false");
    config.validate_on_borrow = value.get<bool>();
  } else if (name == "dns_cache") {
    config.dns_cache =
        value == "forever"
            ? Timeout()
            : Duration(integer_within(value, "settings.dns_cache (ms, or \"forever\")", 0, longest_ms));
  } else {
    throw std::invalid_argument(fmt::format("unknown setting \"{}\"", name));
  }
}

PoolConfig read_pool(const Json& pool) {
  PoolConfig config;
  if (pool.contains("max_size"))
    config.max_size = integer_within(pool["max_size"], "max_size", 1, most_connections);
  if (pool.contains("min_idle")) {
    config.min_idle =
        integer_within(pool["min_idle"], "min_idle", 0, static_cast<std::int64_t>(config.max_size));
  }
  const Json timeouts = pool.value("timeouts", Json::object());
  for (const auto& entry : timeouts.items()) read_timeout(entry.key(), entry.value(), config.timeouts);
  const Json settings = pool.value("settings", Json::object());
  for (const auto& entry : settings.items()) read_setting(entry.key(), entry.value(), config);
  return config;
}

Database read_database(const Json& database) {
  return {.engine = database.at("engine").get<std::string>(),
          .host = database.at("host").get<std::string>(),
          .port = static_cast<std::uint16_t>(integer_within(database.at("port"), "database.port", 1, 65535)),
          .name = database.value("name", ""),
          .user = database.value("user", ""),
          .password = database.value("password", "")};
}

Op read_op(const std::string& name) {
  constexpr std::pair<std::string_view, Op> ops[] = {
      {"open", Op::open},   {"close", Op::close},   {"acquire", Op::acquire},   {"query", Op::query},
      {"begin", Op::begin}, {"commit", Op::commit}, {"rollback", Op::rollback}, {"release", Op::release},
  };
  for (const auto& [known, op] : ops) {
    if (known == name) return op;
  }
  throw std::invalid_argument(fmt::format("unknown operation \"{}\"", name));
}

// Values and server messages are arbitrary bytes, and a value may be cut inside a character.
std::string to_line(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Request parse_request(std::string_view line) {
  const Json message = Json::parse(line);
  Request request{.id = message.at("id").get<std::int64_t>()};
  try {
    request.op = read_op(message.at("op").get<std::string>());
    if (request.op == Op::open) {
      request.database = read_database(message.at("database"));
      request.pool = read_pool(message.value("pool", Json::object()));
    } else if (request.op != Op::close) {
      request.worker = message.at("worker").get<std::int64_t>();
      request.slot = message.at("slot").get<std::int64_t>();
      if (request.op == Op::query) request.sql = message.at("sql").get<std::string>();
    }
  } catch (const std::exception& error) {
    request.refusal = error.what();
  }
  return request;
}

std::string hello_event(std::string_view library_version) {
  return to_line({{"event", "hello"},
                  {"protocol", 1},
                  {"name", "reference"},
                  {"engines", Json::array({"mariadb", "mysql"})},
                  {"capabilities", Json::array({"timeouts", "ports"})},
                  {"versions", {{"mariadb-connector-c", library_version}}}});
}

std::string phase_event(std::int64_t worker, Phase phase, std::uint16_t port) {
  Json event{
      {"event", "phase"}, {"worker", worker}, {"phase", phase == Phase::connect ? "connect" : "validate"}};
  if (port != 0) event["port"] = port;
  return to_line(event);
}

std::string timeout_event(std::int64_t worker, Layer layer) {
  return to_line({{"event", "timeout"}, {"worker", worker}, {"layer", name_of(layer)}});
}

std::string discarded_event(std::uint16_t port, std::string_view reason) {
  return to_line({{"event", "discarded"}, {"port", port}, {"reason", reason}});
}

std::string pool_event(const PoolCounts& counts) {
  return to_line(
      {{"event", "pool"}, {"total", counts.total}, {"idle", counts.idle}, {"waiting", counts.waiting}});
}

std::string open_reply(std::int64_t id, const PoolConfig& effective) {
  Json timeouts = Json::object();
  for (const Layer layer : all_layers) {
    if (const Timeout timeout = effective.timeouts[layer]) timeouts[name_of(layer)] = timeout->count();
  }
  const Json settings{
      {"validate_on_borrow", effective.validate_on_borrow},
      {"dns_cache", effective.dns_cache ? Json(effective.dns_cache->count()) : Json("forever")}};
  return to_line({{"id", id},
                  {"ok", true},
                  {"effective",
                   {{"max_size", effective.max_size},
                    {"min_idle", effective.min_idle},
                    {"timeouts", timeouts},
                    {"settings", settings}}}});
}

std::string acquire_reply(std::int64_t id, std::uint16_t port) {
  return to_line({{"id", id}, {"ok", true}, {"port", port}});
}

std::string outcome_reply(std::int64_t id, const Outcome& outcome) {
  Json reply{{"id", id}, {"ok", !outcome.error}};
  if (outcome.value) reply["value"] = *outcome.value;
  if (outcome.error) {
    Json& error = reply["error"];
    error["message"] = outcome.error->message;
    if (outcome.error->code != 0) error["code"] = outcome.error->code;
    if (!outcome.error->sqlstate.empty()) error["sqlstate"] = outcome.error->sqlstate;
    if (outcome.error->layer) error["layer"] = name_of(*outcome.error->layer);
  }
  return to_line(reply);
}

}  // namespace poolchaos::reference
