#pragma once

#include "harness/base/json.hpp"

namespace poolchaos {

struct Frame {
  std::string function;
  /// As its runtime names it.
  std::string file;
  /// 0 if it has none.
  int line = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, function, file, line)

/// Something that a service was waiting for while one of its requests was over the budget.
struct Stack {
  /// Whether that is a free connection of a pool, and not the dependency that the faults aim at.
  bool is_for_a_pool = false;
  /// The statement, command or URL, without its values; empty if the wire does not show it.
  std::string statement;
  /// "python", "jvm", "go" or "node"; empty if there are no frames.
  std::string runtime;
  /// The innermost first.
  std::vector<Frame> frames;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stack, is_for_a_pool, statement, runtime, frames)

}  // namespace poolchaos
