#pragma once

#include "harness/history/history.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// Reads a stored history. A last line that was cut off is left out; any other bad line throws, with its
/// number.
History load_history(const Path& file);

}  // namespace poolchaos
