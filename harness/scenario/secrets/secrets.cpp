#include "harness/scenario/secrets/secrets.hpp"

#include <algorithm>
#include <map>
#include <regex>

#include "harness/base/passwords.hpp"
#include "harness/scenario/engines.hpp"

namespace poolchaos {
namespace {

/// What a value holds, by the keys above it.
enum class Holds { vocabulary, names, text, maybe_sql, sql };

Holds holds_under(const std::string& key, Holds above) {
  static const std::map<std::string, Holds> kKeys{{"setup", Holds::sql},
                                                  {"query", Holds::sql},
                                                  {"command", Holds::maybe_sql},
                                                  {"settings", Holds::maybe_sql},
                                                  {"connection", Holds::maybe_sql},
                                                  {"message", Holds::text},
                                                  {"error", Holds::text},
                                                  {"reason", Holds::text},
                                                  {"warnings", Holds::text},
                                                  {"options", Holds::text},
                                                  {"description", Holds::text},
                                                  {"output", Holds::text},
                                                  {"files", Holds::text},
                                                  {"headers", Holds::text},
                                                  {"body", Holds::text},
                                                  {"contains", Holds::text},
                                                  {"environment", Holds::text},
                                                  {"lock", Holds::text},
                                                  {"user", Holds::text},
                                                  {"database", Holds::text},
                                                  {"host", Holds::text},
                                                  {"expect_fail", Holds::names},
                                                  {"libraries", Holds::names}};
  const auto found = kKeys.find(key);
  return above != Holds::vocabulary || found == kKeys.end() ? above : found->second;
}

/// Without the lab's own password, which is public.
std::vector<PasswordSpan> private_passwords(std::string_view text) {
  std::vector<PasswordSpan> spans = find_passwords(text);
  std::erase_if(spans, [&](const PasswordSpan& span) {
    return text.substr(span.begin, span.end - span.begin) == kAccount;
  });
  return spans;
}

void note_password(std::string_view password, Names& found) {
  for (const std::string& reading : readings_of(password)) {
    found.insert(found.end(), {reading, replaced(reading, "''", "'"), replaced(reading, "'", "''"),
                               replaced(reading, " ", "+")});
    // Logs are searched line by line.
    for (const std::string& line : split(reading, '\n')) found.push_back(trimmed(line));
  }
}

/// A server echoes a statement from wherever it stumbled, and cuts it off anywhere. So each word and each
/// short stretch of the part with the password is looked for, and nothing depends on reading its quoting.
void note_statement(std::string_view statement, Names& found) {
  constexpr size_t kStretch = 8;
  constexpr std::string_view kBetweenWords = "'\"`$\\ \t\r\n;,()";
  found.emplace_back(statement);
  const std::string_view part = password_part(statement);
  if (part.size() < 2 || part.substr(1, part.size() - 2) == kAccount) return;
  note_password(part.substr(1, part.size() - 2), found);
  for (size_t at = 0; at + kStretch <= part.size(); ++at) found.emplace_back(part.substr(at, kStretch));
  for (size_t at = 0; at < part.size();) {
    const size_t end = std::min(part.find_first_of(kBetweenWords, at), part.size());
    found.emplace_back(part.substr(at, end - at));
    at = end + 1;
  }
}

/// Replaces each password that its surroundings give away, and tells `found`.
std::string hide_by_context(const std::string& text, Holds holds, Names& found) {
  if (holds == Holds::sql && sets_a_password(text)) {
    note_statement(text, found);
    return kHidden;
  }
  std::string hidden;
  size_t done = 0;
  for (const PasswordSpan& span :
       private_passwords(holds == Holds::maybe_sql ? replaced(text, "\n", " ") : text)) {
    (span.is_statement ? note_statement : note_password)(text.substr(span.begin, span.end - span.begin),
                                                         found);
    // In free text it goes later, together with a known password that may reach further.
    if (!span.is_statement && holds >= Holds::text) continue;
    hidden += text.substr(done, span.begin - done) + kHidden;
    done = span.end;
  }
  return hidden + text.substr(done);
}

void hide_by_place(Json& value, Holds holds, Names& found) {
  if (value.is_string()) value = hide_by_context(value, holds, found);
  if (!value.is_structured()) return;
  for (auto&& [key, part] : value.items()) {
    if (holds != Holds::names && names_a_secret(key) && (part.is_string() || part.is_number())) {
      if (part != kAccount) note_password(part.is_string() ? part.get<std::string>() : to_text(part), found);
      part = kHidden;
    } else {
      hide_by_place(part, holds_under(key, holds), found);
    }
  }
}

/// Keeps what a reader of scenarios insists on: a duration, an option's dash, and the place in a step's URL.
std::string hide_keeping_form(const std::string& text, const Secrets& secrets) {
  static const std::regex kForm(R"(^(([0-9.]{1,20}(d|h|ms|m|s|us)){1,6}$|forever$|-)"
                                R"(|http://(localhost|127\.0\.0\.1)(:[0-9]{1,5})?(/|\?|$)))");
  std::smatch form;
  std::regex_search(text, form, kForm, std::regex_constants::match_continuous);
  return form.str() + secrets.hide_in_text(text, form.str().size());
}

void hide_known(Json& value, const Secrets& secrets, Holds holds) {
  if (value.is_string() && holds >= Holds::text) value = hide_keeping_form(value, secrets);
  if (!value.is_structured()) return;
  for (auto&& [key, part] : value.items()) {
    const bool is_url = part.is_string() && (key == "http" || key == "url");
    hide_known(part, secrets, is_url ? Holds::text : holds_under(key, holds));
  }
}

}  // namespace

Secrets::Secrets(const Json& inputs, const Names& others) {
  Names found;
  for (const std::string& password : others) note_password(password, found);
  Json copy = inputs;
  hide_by_place(copy, Holds::vocabulary, found);
  std::erase_if(found, [](const std::string& each) { return each.size() < kShortestToSearchFor; });
  known_ = SecretSearch(std::move(found));
}

Json Secrets::hide_in(Json value) const {
  Names others;
  hide_by_place(value, Holds::vocabulary, others);
  hide_known(value, *this, Holds::vocabulary);
  return value;
}

std::string Secrets::hide_in_text(std::string_view text, size_t begin, size_t end) const {
  std::vector<bool> covered = known_.cover(text);
  for (const PasswordSpan& span : private_passwords(text)) {
    for (size_t at = span.begin; at < span.end; ++at) covered[at] = true;
  }
  std::string shown;
  for (size_t at = begin; at < std::min(end, text.size()); ++at) {
    if (!covered[at]) {
      shown += text[at];
    } else if (at == begin || !covered[at - 1]) {
      shown += kHidden;
    }
  }
  return shown;
}

bool Secrets::appear_in(std::string_view event) const {
  // These have the words of others, which may give away a password that no input has.
  for (const std::string_view key : {R"("message":)", R"("output":)", R"("reason":)"}) {
    if (event.find(key) != std::string_view::npos && !find_passwords(event).empty()) return true;
  }
  return !known_.empty() && std::ranges::count(known_.cover(event), true) > 0;
}

}  // namespace poolchaos
