#pragma once

#include "harness/history/history.hpp"

namespace poolchaos {

/// A stretch of a call spent on one thing.
struct Span {
  /// "acquire" (waiting in the pool), "validate", "connect", or an operation's name, with "statement" for a
  /// query. It is "execute" only where borrowing and statement cannot be told apart.
  std::string what;
  Duration from{};
  Duration to{};
  std::optional<int> connection;
  const Operation* operation = nullptr;

  Duration length() const { return to - from; }
};

/// The call's operations in order, with each borrow split into its parts as far as the driver or the wire
/// shows them.
std::vector<Span> spans_of(const History& history, const Call& call);

}  // namespace poolchaos
