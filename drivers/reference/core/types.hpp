// The words that every part of the reference pool shares.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace poolchaos::reference {

using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using Duration = std::chrono::milliseconds;

// Empty means no limit.
using Timeout = std::optional<Duration>;
using Deadline = std::optional<TimePoint>;

inline Deadline deadline_after(TimePoint start, Timeout timeout) {
  return timeout ? Deadline(start + *timeout) : std::nullopt;
}

inline bool has_passed(Deadline deadline, TimePoint now) {
  return deadline && *deadline <= now;
}

inline Deadline earlier(Deadline one, Deadline other) {
  if (one && other) return std::min(one, other);
  return one ? one : other;
}

// What ties a connection to its packets.
struct Endpoint {
  std::uint16_t port = 0;  // local; 0 if connect() failed at once
  std::string peer;        // the server's numeric address
};

// Outermost first, which is also the order in which timers due at the same instant fire.
enum class Layer { acquire, connect, validation, transaction, statement, socket };

inline constexpr Layer all_layers[] = {Layer::acquire,     Layer::connect,   Layer::validation,
                                       Layer::transaction, Layer::statement, Layer::socket};

constexpr std::string_view name_of(Layer layer) {
  constexpr std::string_view names[] = {"acquire",     "connect",   "validation",
                                        "transaction", "statement", "socket"};
  return names[static_cast<int>(layer)];
}

// One value for each layer.
template <typename T>
class PerLayer {
 public:
  T& operator[](Layer layer) { return values_[static_cast<int>(layer)]; }
  const T& operator[](Layer layer) const { return values_[static_cast<int>(layer)]; }

 private:
  T values_[std::size(all_layers)]{};
};

using Timeouts = PerLayer<Timeout>;

enum class ErrorKind {
  ordinary,     // the connection is still good
  interrupted,  // the server stopped the statement on request; the connection is still good
  read_only,    // the server takes no writes; the connection is good for reading
  fatal,        // the connection must not be used again
};

struct Error {
  std::string message;
  unsigned code = 0;  // the vendor's number; 0 for the pool's own errors
  std::string sqlstate;
  ErrorKind kind = ErrorKind::ordinary;
  std::optional<Layer> layer;  // set only if one of the pool's timeouts caused the error
};

// How an operation ended.
struct Outcome {
  std::optional<Error> error;
  std::optional<std::string> value;  // the first column of the first row

  static Outcome failure(std::string message) { return {.error = Error{.message = std::move(message)}}; }
  bool failed_as(ErrorKind kind) const { return error && error->kind == kind; }
};

}  // namespace poolchaos::reference
