#pragma once

#include <optional>
#include <string>

#include "harness/history/history.hpp"

namespace poolchaos {

/// An event in plain words, or none if it is routine. The history already holds it.
std::optional<std::string> narrate(const Event& event, const History& history);

}  // namespace poolchaos
