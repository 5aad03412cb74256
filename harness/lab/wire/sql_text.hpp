#pragma once

#include "harness/base/text.hpp"
#include "harness/scenario/engines.hpp"

// The little that is understood of SQL. All but the first take what the first gives.
namespace poolchaos {

/// Each statement in the text, in lower case, with one space for any run of spaces and comments.
Names statements_in(std::string_view sql, Protocol protocol);

/// Whether it begins with those whole words.
bool begins_with(std::string_view statement, std::string_view words);

bool changes_rows(std::string_view statement);
/// Whether it asks for the application's data, as no pool's test and no driver's setting up does.
bool reads_rows(std::string_view statement);

}  // namespace poolchaos
