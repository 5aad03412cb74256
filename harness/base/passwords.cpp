#include "harness/base/passwords.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>

#include "harness/base/pattern.hpp"
#include "harness/base/text.hpp"

// A pattern is tried at each clue, so its repetitions have bounds: a line may be all clues.
namespace poolchaos {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

constexpr std::string_view kSqlQuotes = "'\"$";
constexpr std::array<std::string_view, 3> kSqlPasswordWords{"identified", "passw", "authentication_string"};

/// Where the words stand that may lead to a password, in order.
std::vector<size_t> password_clues(std::string_view lower) {
  std::vector<size_t> clues;
  for (const std::string_view word :
       {"identified", "passw", "authentication_string", "pwd", "secret", "token", "://", "authorization",
        "cookie", "bearer ", "apikey", "api_key", "api-key", "sessionid"}) {
    for (size_t at = lower.find(word); at != kNowhere; at = lower.find(word, at + 1)) clues.push_back(at);
  }
  std::ranges::sort(clues);
  return clues;
}

/// Where the statement begins, if the clue belongs to one that sets a password.
std::optional<size_t> statement_around(std::string_view line, size_t clue) {
  static const Pattern kCommand(
      R"(\b((create|alter) {1,9}(or replace )?(user|role|group|server|subscription)\b|grant |set {1,9}password\b)"
      R"(|change (master|replication) |start (slave|replica|group_replication)\b|update \S{1,99} set ))");
  static const Pattern kClause(R"(^identified\s{1,20}(by|with|via)\b[\w\s(]{0,80}\\?['"$])"
                               R"(|^password[\s(]{1,20}((e|n|u&)?'|\$\w{0,40}\$))");
  constexpr size_t kReach = 1000;
  const std::string_view rest = line.substr(clue, kReach);
  if (std::ranges::none_of(kSqlPasswordWords, [&](auto word) { return rest.starts_with(word); }))
    return std::nullopt;
  const size_t from = clue - std::min(clue, kReach);
  const std::string_view before = line.substr(from, clue - from + std::string_view("password ").size());
  if (rest.starts_with("identified") || rest.find_first_of(kSqlQuotes) != kNowhere) {
    if (const Match command = kCommand.find(before)) return from + command.starts[0];
  }
  return kClause.is_in(rest) ? std::optional(clue) : std::nullopt;
}

/// The password of a URL or an option, if the clue leads to one.
std::optional<PasswordSpan> value_after(std::string_view line, size_t clue) {
  static const Pattern kValue(
      R"(^(?:(?:password|passwd|pwd|secret|token|api[-_]?key|sessionid)[0-9]?)"
      R"((?:['"]?\s{0,9}[:=]\s{0,9}'((?:\\.|''|[^']){1,200}))"
      R"re(|(?:['"]?\s{0,9}[:=]\s{0,9}|[\s(]{1,9})"((?:\\.|[^"]){1,200})|=([^&;\s'"])))re"
      R"(|bearer ([\w.~+/=-]{16})|://[^:/@\s]{0,100}:([^/\s]{1,200})@))");
  // By group. A token may be much longer than a pattern can follow.
  constexpr std::array<std::string_view, 6> kEnds{"", "'", "\"", "&; \t\r", "&;,'\" \t\r", "@"};
  const std::string_view rest = line.substr(clue);
  const Match match = kValue.find(rest);
  // That one is a shell's working folder.
  if (rest.starts_with("pwd=/") || !match) return std::nullopt;
  size_t group = 1;
  while (!match.has(group)) ++group;
  const size_t begin = clue + match.starts[group];
  return PasswordSpan{
      begin, std::min(line.find_first_of(kEnds.at(group), begin + match[group].size()), line.size())};
}

/// The value of an HTTP header that holds credentials, as logs and dumps show one.
std::optional<PasswordSpan> header_after(std::string_view line, size_t clue) {
  static const Pattern kHeader(
      R"(^(authorization|cookie|api-key|token)(\\?['"])? ?: {0,9}\[?(\\?['"])?([^\s{[]))");
  const Match match = kHeader.find(line.substr(clue));
  // "Unexpected token: x" is no header.
  if (!match || (match[1] == "token" && !line.substr(0, clue).ends_with('-'))) return std::nullopt;
  const size_t begin = clue + match.starts[4];
  const size_t end = std::min(line.find(match.has(3) ? match[3] : "\r", begin), line.size());
  return end > begin ? std::optional(PasswordSpan{begin, end}) : std::nullopt;
}

void find_in_line(std::string_view line, size_t offset, std::vector<PasswordSpan>& spans) {
  size_t done = 0;
  for (const size_t clue : password_clues(line)) {
    if (clue < done) continue;
    if (const auto begin = statement_around(line, clue)) {
      while (!spans.empty() && spans.back().end > offset + *begin) spans.pop_back();
      return spans.push_back({offset + *begin, offset + line.size(), true});
    }
    auto value = value_after(line, clue);
    if (!value) value = header_after(line, clue);
    if (value) {
      spans.push_back({offset + value->begin, offset + value->end});
      done = value->end;
    }
  }
}

}  // namespace

bool names_a_secret(const std::string& key) {
  static const Pattern kKey(
      "(?i)(pass(word|wd|phrase)[0-9]?|[-_.]pass|pwd|secret|token|(api|secret|access|private)[-_]?key"
      "|(^|-)(authorization|cookie))$");
  return kKey.is_in(key);
}

bool hints_at_a_secret(const std::string& name) {
  static const Pattern kWord(
      "(?i)pass(word|wd|phrase)|pwd|secret|token|credential|(^|[-_.])(pass|pw)($|[-_.0-9])");
  return names_a_secret(name) || kWord.is_in(name);
}

bool is_secret_variable(const std::string& name, const std::string& value) {
  static const Pattern kWord(
      "(?i)pass(word|wd|phrase)|secret|credential|token($|[^a-z])|_pwd($|_)|(^|_)(pass|pw|cookie)($|_|[0-9])"
      "|(api|access|private)_?key|_(key|auth|authorization)$");
  static const Pattern kPlace("(?i)_(file|path|dir|directory)$");
  if (!kWord.is_in(name) || kPlace.is_in(name)) return false;
  // As in ALLOW_EMPTY_PASSWORD=yes and TOKEN_TTL=3600.
  return !contains({"true", "false", "yes", "no", "on", "off"}, lower_case(value)) &&
         (names_a_secret(name) || value.find_first_not_of("0123456789") != kNowhere || value.size() > 6);
}

bool mentions_a_secret(std::string_view text) {
  return !password_clues(lower_case(text)).empty();
}

std::vector<PasswordSpan> find_passwords(std::string_view text) {
  const std::string lower = lower_case(text);
  std::vector<PasswordSpan> spans;
  if (password_clues(lower).empty()) return spans;
  for (size_t begin = 0; begin < lower.size();) {
    const size_t end = std::min(lower.find('\n', begin), lower.size());
    find_in_line(std::string_view(lower).substr(begin, end - begin), begin, spans);
    begin = end + 1;
  }
  return spans;
}

std::string hide_passwords(std::string text) {
  const std::vector<PasswordSpan> spans = find_passwords(text);
  for (const PasswordSpan& span : std::views::reverse(spans))
    text.replace(span.begin, span.end - span.begin, kHidden);
  return text;
}

bool sets_a_password(std::string_view sql) {
  static const Names kWriters{"create", "alter",  "grant",   "set", "change",
                              "start",  "insert", "replace", "call"};
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz_";
  const std::string lower = lower_case(sql);
  const size_t last_quote = lower.find_last_of(kSqlQuotes);
  bool writes = false;
  for (size_t at = lower.find_first_of(kLetters); at != kNowhere; at = lower.find_first_of(kLetters, at)) {
    const auto word = std::string_view(lower).substr(at, lower.find_first_not_of(kLetters, at) - at);
    at += word.size();
    // A table's definition only names a column.
    writes = word != "table" && (writes || contains(kWriters, word));
    const bool has_value = word == "identified" || (last_quote != kNowhere && last_quote >= at);
    if (writes && has_value &&
        std::ranges::any_of(kSqlPasswordWords, [&](auto each) { return word.find(each) != kNowhere; }))
      return true;
  }
  return std::ranges::any_of(find_passwords(sql), &PasswordSpan::is_statement);
}

std::string_view password_part(std::string_view statement) {
  const std::string lower = lower_case(statement);
  size_t word = statement.size();
  for (const std::string_view each : kSqlPasswordWords) word = std::min(word, lower.find(each));
  std::string_view part = statement.substr(
      std::min(lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", word), statement.size()));
  const size_t first = part.find_first_of(kSqlQuotes);
  const size_t last = part.find_last_of(kSqlQuotes);
  if (first == kNowhere) return part;
  if (last != first) part = part.substr(0, part.find_first_of(" \t\n;,)", last));
  return part.substr(first);
}

}  // namespace poolchaos
