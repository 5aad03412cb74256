#include "harness/results/secrets.hpp"

#include <algorithm>
#include <regex>

#include "harness/base/text.hpp"

namespace poolchaos {
namespace {

constexpr const char* kHidden = "***";
/// A shorter one is hidden only where it was given: replacing it everywhere would wreck the rest.
constexpr size_t kShortestToSearchFor = 4;

bool names_a_secret(const std::string& key) {
  static const std::regex kKey("(pass(word|wd|phrase)[0-9]?|pwd|secret|token)$", std::regex::icase);
  return key.size() < 200 && std::regex_search(key, kKey);
}

/// Replaces each password that its surroundings give away, and tells `found`.
std::string hide_by_context(const std::string& text, std::set<std::string>& found) {
  static const std::regex kContext(
      R"(((?:password|passwd|pwd|secret)[0-9]?=)([^&;\s]{1,200}))"
      R"(|((?:identified\s[\w\s]{0,60}?by|password)[\s(=]{0,20}['"])([^'"]{1,200})(?=['"]))"
      R"(|(://[^:/@\s]{1,100}:)([^@/\s]{1,200})(?=@))",
      std::regex::icase);
  std::string hidden;
  size_t done = 0;
  for (std::sregex_iterator match(text.begin(), text.end(), kContext), end; match != end; ++match) {
    const size_t group = (*match)[2].matched ? 2 : (*match)[4].matched ? 4 : 6;
    found.insert(match->str(group));
    hidden += text.substr(done, match->position(group) - done) + kHidden;
    done = match->position(group) + match->length(group);
  }
  return hidden + text.substr(done);
}

/// The keys of these are names that the author chose, and their values are no passwords.
bool holds_free_names(const std::string& key) {
  return key == "expect_fail" || key == "libraries";
}

void hide_by_place(Json& value, std::set<std::string>& found) {
  if (value.is_string()) value = hide_by_context(value, found);
  if (!value.is_structured()) return;
  for (auto&& [key, part] : value.items()) {
    if (names_a_secret(key) && (part.is_string() || part.is_number())) {
      found.insert(part.is_string() ? part.get<std::string>() : to_text(part));
      part = kHidden;
    } else if (!holds_free_names(key)) {
      hide_by_place(part, found);
    }
  }
}

void hide_known(Json& value, const Secrets& secrets, bool is_free_text) {
  static const std::set<std::string> kFreeText{"message",     "error",   "reason",  "warnings", "settings",
                                               "connection",  "command", "options", "setup",    "query",
                                               "description", "output",  "files",   "headers",  "body"};
  if (value.is_string() && is_free_text) value = secrets.hide_in_text(value);
  if (!value.is_structured()) return;
  for (auto&& [key, part] : value.items()) hide_known(part, secrets, is_free_text || kFreeText.contains(key));
}

}  // namespace

Secrets::Secrets(const Json& inputs, const Names& others) : known_(others.begin(), others.end()) {
  Json copy = inputs;
  hide_by_place(copy, known_);
  std::erase_if(known_, [](const std::string& each) { return each.size() < kShortestToSearchFor; });
}

Json Secrets::hide_in(Json value) const {
  std::set<std::string> others;
  hide_by_place(value, others);
  hide_known(value, *this, false);
  return value;
}

std::string Secrets::hide_in_text(std::string text) const {
  // A password that starts with another comes after it, and must go first.
  for (const std::string& secret : Names(known_.rbegin(), known_.rend())) {
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1))
      text.replace(at, secret.size(), kHidden);
  }
  return text;
}

bool Secrets::appear_in(std::string_view text) const {
  return std::ranges::any_of(known_, [&](const std::string& secret) {
    const std::string quoted = to_text(secret);
    return text.find(secret) != std::string_view::npos ||
           text.find(quoted.substr(1, quoted.size() - 2)) != std::string_view::npos;
  });
}

}  // namespace poolchaos
