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

/// Of the space or comment that the text begins with, or 0. Control bytes count as space, and so does the
/// empty list of attributes that MySQL's clients put before a query.
size_t gap_length(std::string_view text, Protocol protocol) {
  if (text.starts_with("/*")) return length_through(text, 2, "*/");
  if (protocol == Protocol::mysql ? text.starts_with("-- ") || text.starts_with('#') : text.starts_with("--"))
    return length_through(text, 1, "\n");
  return static_cast<unsigned char>(text.front()) <= ' ' ? 1 : 0;
}

/// Of the quoted text that it begins with, or else 1.
size_t token_length(std::string_view text, Protocol protocol) {
  if (protocol == Protocol::postgresql && text.starts_with('$')) {
    const size_t tag_end = std::find_if_not(text.begin() + 1, text.end(), is_in_a_word) - text.begin();
    if (text.substr(tag_end).starts_with('$'))
      return length_through(text, tag_end + 1, text.substr(0, tag_end + 1));
  }
  if (std::string_view("'\"`").find(text.front()) == std::string_view::npos) return 1;
  size_t at = 1;
  while (at < text.size() && text[at] != text.front())
    at += protocol == Protocol::mysql && text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

bool has_any(std::string_view statement, const Names& parts) {
  return std::ranges::any_of(
      parts, [&](const std::string& part) { return statement.find(part) != std::string_view::npos; });
}

}  // namespace

Names statements_in(std::string_view sql, Protocol protocol) {
  Names statements{""};
  bool after_gap = false;
  while (!sql.empty()) {
    const size_t gap = gap_length(sql, protocol);
    const size_t length = gap > 0 ? gap : token_length(sql, protocol);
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
  return statements;
}

bool begins_with(std::string_view statement, std::string_view words) {
  return !words.empty() && statement.starts_with(words) &&
         (statement.size() == words.size() || !is_in_a_word(words.back()) ||
          !is_in_a_word(statement[words.size()]));
}

bool changes_rows(std::string_view statement) {
  for (const char* verb : {"insert", "update", "delete", "replace", "merge", "call"}) {
    if (begins_with(statement, verb)) return true;
  }
  return begins_with(statement, "with") && has_any(statement, {"insert into ", "update ", "delete from "});
}

bool reads_rows(std::string_view statement) {
  return (begins_with(statement, "select") || begins_with(statement, "with")) && !changes_rows(statement) &&
         has_any(statement, {" from ", "sleep("}) &&
         !has_any(statement, {" from dual", " from pg_", "pg_catalog.", "information_schema."});
}

}  // namespace poolchaos
