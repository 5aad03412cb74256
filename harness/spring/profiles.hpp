#pragma once

#include "harness/base/text.hpp"

namespace poolchaos {

/// Whether a condition such as "prod & !(eu | us), staging" holds. Throws Error if it is not well formed.
bool profiles_match(std::string_view condition, const Names& active);

}  // namespace poolchaos
