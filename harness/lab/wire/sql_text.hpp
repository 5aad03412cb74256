#pragma once

#include "harness/base/text.hpp"

// The little that is understood of SQL. All but the first take what the first gives.
namespace poolchaos {

/// Whose comments and quotes it has.
enum class SqlSyntax { mysql, postgresql };

/// Each statement in the text, in lower case, with one space for any run of spaces and comments, and without
/// any "SET STATEMENT ... FOR" before it.
Names statements_in(std::string_view sql, SqlSyntax syntax);

/// Whether it begins with those whole words.
bool begins_with(std::string_view statement, std::string_view words);

bool changes_rows(std::string_view statement);
/// Whether it asks for the application's data, as no pool's test and no driver's setting up does.
bool reads_rows(std::string_view statement);

/// Without its schema and quotes. Of a CALL it is the procedure, and it is empty for what changes no rows.
std::string table_changed_by(std::string_view statement);
/// Whether that name stands in it, quoted or not.
bool has_name(std::string_view statement, const std::string& name);
/// The same for statements that differ only in their numbers and texts.
std::string without_values(std::string_view statement);

}  // namespace poolchaos
