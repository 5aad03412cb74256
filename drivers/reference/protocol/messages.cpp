#include "drivers/reference/protocol/messages.hpp"

#include <arpa/inet.h>

#include "drivers/reference/protocol/values.hpp"

namespace poolchaos::reference {
namespace {

std::int64_t integer_at(const Json& message, const char* key) {
  return integer_within(message.at(key), key, INT64_MIN, INT64_MAX);
}

Database read_database(const Json& database) {
  return {.engine = database.at("engine").get<std::string>(),
          .host = database.at("host").get<std::string>(),
          .port = static_cast<std::uint16_t>(integer_within(database.at("port"), "database.port", 1, 65535)),
          .name = database.value("name", ""),
          .user = database.value("user", ""),
          .password = database.value("password", ""),
          .tls = read_flag(database.value("tls", Json(false)), "database.tls")};
}

ClusterEvent read_cluster_event(const Json& message) {
  const Json& status = message.at("status");
  if (status != "down" && status != "up") refuse_value(status, "status", R"("down" or "up")");
  // Anything else would match no connection, and the event would be lost in silence.
  const Json& address = message.at("address");
  in_addr parsed{};
  if (!address.is_string() || inet_pton(AF_INET, address.get<std::string>().c_str(), &parsed) != 1) {
    refuse_value(address, "address", "an IPv4 address");
  }
  return {.up = status == "up",
          .planned = read_flag(message.value("planned", Json(false)), "planned"),
          .address = address.get<std::string>()};
}

Op read_op(const std::string& name) {
  constexpr std::pair<std::string_view, Op> ops[] = {
      {"open", Op::open},         {"close", Op::close},       {"notify", Op::notify},
      {"shutdown", Op::shutdown}, {"end_call", Op::end_call}, {"acquire", Op::acquire},
      {"query", Op::query},       {"begin", Op::begin},       {"commit", Op::commit},
      {"rollback", Op::rollback}, {"release", Op::release},   {"abandon", Op::abandon},
  };
  for (const auto& [known, op] : ops) {
    if (known == name) return op;
  }
  throw std::invalid_argument(fmt::format("unknown operation \"{}\"", name));
}

void read_arguments(const Json& message, Request& request) {
  switch (request.op) {
    case Op::open:
      request.database = read_database(message.at("database"));
      request.pool = read_pool_file(message.value("pool", Json::object()));
      return;
    case Op::notify:
      request.event = read_cluster_event(message);
      return;
    case Op::close:
    case Op::shutdown:
      return;
    case Op::query:
      request.sql = message.at("sql").get<std::string>();
      if (message.contains("timeout")) request.timeout = read_duration(message["timeout"], "timeout");
      [[fallthrough]];
    default:
      request.slot = integer_at(message, "slot");
      for (Json next : message.value("then", Json::array())) {
        const Op op = read_op(next.at("op").get<std::string>());
        if (next.contains("then") || op < Op::acquire)
          refuse_value(next, "then", "an operation on a connection");
        const auto id = static_cast<std::uint64_t>(request.id) + request.then.size() + 1;
        request.then.push_back({.id = static_cast<std::int64_t>(id), .op = op});
        next["worker"] = message.at("worker");
        next["slot"] = request.slot;
        read_arguments(next, request.then.back());
      }
      [[fallthrough]];
    case Op::end_call:
      request.worker = integer_at(message, "worker");
  }
}

// Values and server messages are arbitrary bytes, and a value may be cut inside a character.
std::string to_line(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_line(Json message, const Endpoint& endpoint) {
  if (endpoint.port != 0) message["port"] = endpoint.port;
  message["peer"] = endpoint.peer;
  return to_line(message);
}

}  // namespace

Request parse_request(std::string_view line) {
  const Json message = Json::parse(line);
  Request request{.id = integer_at(message, "id")};
  try {
    request.op = read_op(message.at("op").get<std::string>());
    read_arguments(message, request);
  } catch (const std::exception& error) {
    request.refusal = error.what();
  }
  return request;
}

std::string hello_event(const std::map<std::string, std::string>& versions) {
  return to_line({{"event", "hello"},
                  {"protocol", 1},
                  {"name", "reference"},
                  {"engines", Json::array({"mariadb", "mysql", "postgresql"})},
                  {"capabilities", Json::array({"timeouts", "ports", "statement_timeout", "cluster_events",
                                                "shutdown", "batch"})},
                  {"versions", versions}});
}

std::string phase_event(std::int64_t worker, Phase phase, const Endpoint& endpoint) {
  return to_line(
      {{"event", "phase"}, {"worker", worker}, {"phase", phase == Phase::connect ? "connect" : "validate"}},
      endpoint);
}

std::string timeout_event(std::int64_t worker, Layer layer) {
  return to_line({{"event", "timeout"}, {"worker", worker}, {"layer", name_of(layer)}});
}

std::string discarded_event(const Endpoint& endpoint, std::string_view reason) {
  return to_line({{"event", "discarded"}, {"reason", reason}}, endpoint);
}

std::string pool_event(const PoolCounts& counts) {
  return to_line(
      {{"event", "pool"}, {"total", counts.total}, {"idle", counts.idle}, {"waiting", counts.waiting}});
}

std::string open_reply(std::int64_t id, const PoolFile& effective) {
  return to_line({{"id", id}, {"ok", true}, {"effective", effective_values(effective)}});
}

std::string acquire_reply(std::int64_t id, const Endpoint& endpoint) {
  return to_line({{"id", id}, {"ok", true}}, endpoint);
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
