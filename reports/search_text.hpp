#pragma once

#include "harness/base/json.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// "24 scenarios drawn, 31 behaviours seen, 1 finding", from a search's summary.
std::string search_status(const Json& summary);

/// Its findings, whose scenarios are in `findings`, and what it covered.
std::string render_search(const Json& summary, const Path& findings);

}  // namespace poolchaos
