#include "harness/project/configuration.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/passwords.hpp"
#include "harness/base/pattern.hpp"
#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {

std::string relaxed(std::string_view key) {
  std::string plain;
  for (const unsigned char each : key) {
    if (each != '-' && each != '_') plain += static_cast<char>(std::tolower(each));
  }
  return plain;
}

bool has_match(const std::string& text, const char* pattern) {
  return Pattern("(?i)" + std::string(pattern)).is_in(text);
}

bool is_yaml_file(const Path& file) {
  return contains({".yml", ".yaml"}, relaxed(file.extension().string()));
}

bool is_spring_file(const Path& file) {
  return is_yaml_file(file) || relaxed(file.extension().string()) == ".properties";
}

bool is_xml_file(const Path& file) {
  return relaxed(file.extension().string()) == ".xml";
}

std::string shown(const Path& path) {
  const Path near = path.lexically_proximate(std::filesystem::current_path());
  return *near.begin() == ".." ? path : near;
}

void Configuration::add(const Property& property) {
  properties_.emplace(relaxed(property.key), property);
  note_any_password(property);
}

void Configuration::note_any_password(const Property& property) {
  if (names_a_secret(property.key.substr(property.key.rfind('.') + 1))) passwords_.push_back(property.value);
}

std::string Configuration::without_secrets(const std::string& text) const {
  const Secrets secrets(Json(), passwords_);
  // The user has named the project, so a gap in "spring-***/application.yml" would show what the password is.
  for (const std::string& file : files) {
    const size_t at = text.find(file);
    const auto holds_it = [&](const std::string& password) {
      return password.find(file) != std::string::npos;
    };
    if (at != std::string::npos && secrets.hide_in_text(file) != file &&
        std::ranges::none_of(passwords_, holds_it))
      return without_secrets(text.substr(0, at)) + file + without_secrets(text.substr(at + file.size()));
  }
  return secrets.hide_in_text(text);
}

const Property* Configuration::find(std::string_view key) const {
  const auto found = properties_.find(relaxed(key));
  return found == properties_.end() ? nullptr : &found->second;
}

std::string Configuration::value(std::string_view key) const {
  return find(key) != nullptr ? trimmed(find(key)->value) : "";
}

std::vector<std::pair<std::string, const Property*>> Configuration::below(std::string_view prefix) const {
  const std::string start = prefix.empty() ? "" : relaxed(prefix) + ".";
  std::vector<std::pair<std::string, const Property*>> found;
  for (auto each = properties_.lower_bound(start);
       each != properties_.end() && each->first.starts_with(start); ++each) {
    std::string_view rest = each->second.key;
    for (long dots = std::ranges::count(start, '.'); dots > 0; --dots) rest.remove_prefix(rest.find('.') + 1);
    found.emplace_back(rest, &each->second);
  }
  return found;
}

std::string Configuration::where_else() const {
  std::string hints = other_profiles.empty() ? "" : "; try --profile with " + join(other_profiles, " or ");
  if (!config_server.empty())
    hints += fmt::format("; save what {} holds in a file, and name that with --config FILE", config_server);
  return hints;
}

std::string how_to_fill(const std::string& value) {
  const size_t start = value.find("${") + 2;
  const std::string name = value.substr(start, value.find_first_of(":}", start) - start);
  return fmt::format("${{{0}}} has no value; give it one with --property {0}=VALUE", name);
}

}  // namespace poolchaos
