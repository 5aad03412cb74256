#pragma once

#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/layer.hpp"
#include "harness/base/word.hpp"

// A history can hold a million calls, so these are laid out to be small.
namespace poolchaos {

struct CallError {
  std::optional<long long> code;
  std::optional<std::string> sqlstate;
  std::string message;

  auto operator<=>(const CallError&) const = default;
};

/// One request to the driver.
struct Operation {
  Duration start{};
  std::optional<Duration> end;
  /// Owned by the history.
  const CallError* error = nullptr;
  std::optional<int> connection;
  int id = 0;
  /// A write's tag is its call's id, a full stop and this. It is 0 for anything else.
  int tag = 0;
  /// What replaces the pool's statement timeout, or 0.
  uint32_t timeout_ms = 0;
  Word op;
  /// The scenario's word for it, such as "read" or "slow".
  Word step;
  /// Who answered a read or write.
  Word server;
  int16_t slot = 0;
  bool in_transaction = false;

  std::optional<Duration> timeout() const {
    return timeout_ms == 0 ? std::nullopt : std::optional<Duration>(std::chrono::milliseconds(timeout_ms));
  }
};

/// A timeout that expired.
struct Firing {
  Layer layer;
  Duration at{};
  /// When its timer began; none for `os` and `server`, whose timers are not the pool's.
  std::optional<Duration> since;
  /// Its length, if the step set one of its own.
  std::optional<Duration> own_limit;
  /// The connection that it was about, if that is known and is not the operation's own.
  std::optional<int> connection;
};

/// The start of a validation or a connect within an operation.
struct Phase {
  Duration at{};
  int call = 0;
  /// 0 if it is not known.
  int connection = 0;
  bool is_connect = false;
};

struct Call {
  Duration start{};
  /// None while it is hung.
  std::optional<Duration> end;
  std::pmr::vector<Operation> operations;
  /// When the last validation or connect of the operation under way began.
  std::optional<Duration> phase;
  std::pmr::vector<Firing> fired;
  /// What the caller got.
  const CallError* error = nullptr;
  int id = 0;
  Word workload;
  /// The layer that the error belongs to, if any.
  Word ended_by;
  /// False where the evidence cannot tell.
  bool fired_is_known = true;
  bool ended_by_is_known = true;

  /// "ok", "error" or "hung".
  std::string_view outcome() const { return !end ? "hung" : error != nullptr ? "error" : "ok"; }
  Names fired_layers() const;
  /// The `begin` of the oldest transaction that it has open and that has not yet timed out.
  std::optional<Duration> transaction_start() const;
};

}  // namespace poolchaos
