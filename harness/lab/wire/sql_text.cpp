#include "harness/lab/wire/sql_text.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

bool is_in_a_word(char each) {
  return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_';
}

size_t length_through(std::string_view text, size_t from, std::string_view end) {
  const size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

/// PostgreSQL's comments nest.
size_t comment_length(std::string_view text, SqlSyntax syntax) {
  if (syntax == SqlSyntax::mysql) return length_through(text, 2, "*/");
  size_t at = 2;
  for (int depth = 1; depth > 0 && at < text.size();) {
    const std::string_view mark = text.substr(at, 2);
    depth += mark == "/*" ? 1 : mark == "*/" ? -1 : 0;
    at += mark == "/*" || mark == "*/" ? 2 : 1;
  }
  return at;
}

/// Of the marks around a comment whose text MySQL runs, such as "/*!50000" and "*/"; or 0.
size_t executable_mark_length(std::string_view text) {
  if (text.starts_with("*/") && !text.starts_with("*/*")) return 2;
  if (!text.starts_with("/*!") && !text.starts_with("/*M!")) return 0;
  return std::min(text.find_first_not_of("0123456789", text.find('!') + 1), text.size());
}

bool is_space(char each) {
  return static_cast<unsigned char>(each) <= ' ';
}

/// Of the space or comment that the text begins with, or 0. Control bytes count as space, and so does the
/// empty list of attributes that MySQL's clients put before a query.
size_t gap_length(std::string_view text, SqlSyntax syntax) {
  const bool is_mysql = syntax == SqlSyntax::mysql;
  if (const size_t mark = is_mysql ? executable_mark_length(text) : 0) return mark;
  if (text.starts_with("/*")) return comment_length(text, syntax);
  const bool has_dashes = text.starts_with("--") && (!is_mysql || text.size() == 2 || is_space(text[2]));
  if (has_dashes || (is_mysql && text.starts_with('#'))) return length_through(text, 1, "\n");
  return is_space(text.front()) ? 1 : 0;
}

/// Of the quoted text that it begins with, or else 1.
size_t token_length(std::string_view text, SqlSyntax syntax) {
  if (syntax == SqlSyntax::postgresql && text.starts_with('$')) {
    const size_t tag_end = std::find_if_not(text.begin() + 1, text.end(), is_in_a_word) - text.begin();
    if (text.substr(tag_end).starts_with('$'))
      return length_through(text, tag_end + 1, text.substr(0, tag_end + 1));
  }
  if (std::string_view("'\"`").find(text.front()) == std::string_view::npos) return 1;
  size_t at = 1;
  while (at < text.size() && text[at] != text.front())
    at += syntax == SqlSyntax::mysql && text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

bool has_any(std::string_view statement, const Names& parts) {
  return std::ranges::any_of(
      parts, [&](const std::string& part) { return statement.find(part) != std::string_view::npos; });
}

/// Its words and signs. Text in single quotes is "?", and so is a word that begins with a digit.
Names tokens_of(std::string_view statement) {
  Names tokens;
  while (!statement.empty()) {
    const char first = statement.front();
    const size_t word = std::ranges::find_if_not(statement, is_in_a_word) - statement.begin();
    const size_t length = word > 0 ? word : token_length(statement, SqlSyntax::mysql);
    if (first == '\'' || std::isdigit(static_cast<unsigned char>(first)) != 0) {
      tokens.emplace_back("?");
    } else if (first == '"' || first == '`') {
      tokens.emplace_back(statement.substr(1, length - 2));
    } else if (first != ' ') {
      tokens.emplace_back(statement.substr(0, length));
    }
    statement.remove_prefix(length);
  }
  return tokens;
}

/// MariaDB's "SET STATEMENT ... FOR" only sets variables for the statement that follows.
void drop_settings_before(std::string& statement) {
  if (!begins_with(statement, "set statement")) return;
  for (std::string_view rest = statement; !rest.empty();
       rest.remove_prefix(token_length(rest, SqlSyntax::mysql))) {
    if (begins_with(rest, " for")) {
      statement = trimmed(std::string(rest.substr(std::size("for"))));
      return;
    }
  }
}

/// The position of the verb that changes rows, or else of the end.
Names::const_iterator verb_of_change(const Names& tokens) {
  static const Names kVerbs{"insert", "update", "delete", "replace", "merge", "call"};
  if (tokens.empty() || contains(kVerbs, tokens.front())) return tokens.begin();
  if (tokens.front() != "with") return tokens.end();
  // It opens or follows a common table. Elsewhere those words are a lock's, a function's or a column's.
  for (auto each = tokens.begin() + 1; each + 1 < tokens.end(); ++each) {
    if (contains({"(", ")"}, each[-1]) && contains(kVerbs, *each) && is_in_a_word(each[1][0])) return each;
  }
  return tokens.end();
}

}  // namespace

Names statements_in(std::string_view sql, SqlSyntax syntax) {
  Names statements{""};
  bool after_gap = false;
  while (!sql.empty()) {
    const size_t gap = gap_length(sql, syntax);
    const size_t length = gap > 0 ? gap : token_length(sql, syntax);
    if (sql.front() == ';') {
      statements.emplace_back();
    } else if (gap == 0) {
      if (after_gap && !statements.back().empty()) statements.back() += ' ';
      for (const unsigned char each : sql.substr(0, length))
        statements.back() += static_cast<char>(std::tolower(each));
    }
    after_gap = gap > 0;
    sql.remove_prefix(length);
  }
  std::erase(statements, "");
  if (syntax == SqlSyntax::mysql) std::ranges::for_each(statements, drop_settings_before);
  return statements;
}

bool begins_with(std::string_view statement, std::string_view words) {
  return !words.empty() && statement.starts_with(words) &&
         (statement.size() == words.size() || !is_in_a_word(words.back()) ||
          !is_in_a_word(statement[words.size()]));
}

bool changes_rows(std::string_view statement) {
  const Names tokens = tokens_of(statement);
  return verb_of_change(tokens) != tokens.end();
}

bool reads_rows(std::string_view statement) {
  const Names tokens = tokens_of(statement);
  const auto verb = std::ranges::find_if(tokens, [](const std::string& each) { return each != "("; });
  return verb != tokens.end() && contains({"select", "with"}, *verb) &&
         verb_of_change(tokens) == tokens.end() &&
         (contains(tokens, "from") || has_any(statement, {"sleep("})) &&
         (has_any(statement, {"sleep("}) ||
          !has_any(statement, {" from dual", " from pg_", "pg_catalog.", "information_schema."}));
}

std::string table_changed_by(std::string_view statement) {
  static const Names kBeforeTheName{"into",         "from",          "only",   "ignore",
                                    "low_priority", "high_priority", "delayed"};
  const Names tokens = tokens_of(statement);
  auto name = verb_of_change(tokens);
  if (name == tokens.end()) return "";
  name =
      std::find_if(name + 1, tokens.end(), [](const auto& each) { return !contains(kBeforeTheName, each); });
  while (tokens.end() - name > 2 && name[1] == ".") name += 2;
  return name == tokens.end() ? "" : *name;
}

bool has_name(std::string_view statement, const std::string& name) {
  return contains(tokens_of(statement), name);
}

std::string without_values(std::string_view statement) {
  Names tokens = tokens_of(statement);
  // A list of values may be of any length.
  std::erase_if(tokens, [](const std::string& each) { return contains({"?", "$", ",", "-", "."}, each); });
  return join(tokens, " ");
}

}  // namespace poolchaos
