#pragma once

#include "harness/lab/wire/sql_reader.hpp"

namespace poolchaos {

/// As much of it as is sure to hold no value of a user's. It may be empty.
std::string shown_statement(const Statement& sent, const std::string& engine);

}  // namespace poolchaos
