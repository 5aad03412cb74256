// The messages of docs/driver-protocol.md, to and from text. Lines carry no newline here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "drivers/reference/core/config.hpp"
#include "drivers/reference/pool/observers.hpp"

namespace poolchaos::reference {

enum class Op { open, close, acquire, query, begin, commit, rollback, release };

struct Request {
  std::int64_t id = 0;
  std::optional<std::string> refusal;  // why it cannot be carried out; if set, only `id` is valid
  Op op = Op::close;
  std::int64_t worker = 0;
  std::int64_t slot = 0;
  std::string sql;
  Database database;
  PoolConfig pool;
};

// Throws if the line has no id to reply to.
Request parse_request(std::string_view line);

std::string hello_event(std::string_view library_version);
std::string phase_event(std::int64_t worker, Phase phase, std::uint16_t port);
std::string timeout_event(std::int64_t worker, Layer layer);
std::string discarded_event(std::uint16_t port, std::string_view reason);
std::string pool_event(const PoolCounts& counts);

std::string open_reply(std::int64_t id, const PoolConfig& effective);
std::string acquire_reply(std::int64_t id, std::uint16_t port);
std::string outcome_reply(std::int64_t id, const Outcome& outcome);

}  // namespace poolchaos::reference
