#pragma once

#include "harness/servers/engine.hpp"

namespace poolchaos {

/// An engine as this machine has it.
struct Installation {
  Path program;
  /// An initialised data directory to copy. Empty if there is no cache, and each server initialises its own.
  Path data;
};

/// Finds the engine's program, and initialises a data directory in the cache on first use.
Installation prepare_installation(const Engine& engine);

}  // namespace poolchaos
