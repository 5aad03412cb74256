#include "harness/project/declared/property_files.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/project/config_reader.hpp"

namespace poolchaos {
namespace {

constexpr int kDeepestPlaceholder = 10;

/// Where the placeholder that begins at `start` ends; npos if it does not.
size_t end_of_placeholder(const std::string& text, size_t start) {
  for (size_t at = start, open = 0; at < text.size(); ++at) {
    if (text[at] == '{') ++open;
    if (text[at] == '}' && --open == 0) return at;
  }
  return std::string::npos;
}

std::string as_variable(std::string key) {
  for (char& each : key)
    each = std::isalnum(static_cast<unsigned char>(each)) != 0 ? static_cast<char>(std::toupper(each)) : '_';
  return key;
}

}  // namespace

PropertyFiles::PropertyFiles(const Stage& stage, const ApplicationOptions& options,
                             Configuration& configuration)
    : stage(stage), options(options), configuration(configuration) {
  Names files;
  for (const Path& file : stage.files) {
    if (is_spring_file(file)) files.push_back(file);
  }
  Json request{{"load", files}};
  if (stage.has_library(":quarkus-agroal$")) {
    for (const auto& [name, library] : stage.module.libraries) request["quarkus"].push_back(library.jar);
  }
  const Json answer = read_with_spring(request, {}, assumed_libraries(), stage.module.folder);
  if (answer.contains("failure"))
    throw Error("{}: cannot learn the keys of its Quarkus: {}", stage.named.string(),
                answer.at("failure").back().get<std::string>());
  quarkus_keys = answer.value("quarkus", Json());
  for (size_t i = 0; i < files.size(); ++i) {
    const Json& file = loaded_[files[i]] = answer.at("loaded").at(i);
    for (const Json& each : file.value("properties", Json()))
      configuration.note_any_password({each.at("key"), each.at("text")});
  }
  for (const auto& [key, value] : options.properties) configuration.note_any_password({key, value});
}

Property PropertyFiles::place_of(const Path& staged) {
  Property place{.file = stage.origin_of(staged)};
  place.where = place.file.empty() ? staged.filename().string() : shown(place.file);
  if (!contains(configuration.files, place.where)) configuration.files.push_back(place.where);
  return place;
}

std::vector<Property> PropertyFiles::of(const Path& staged) {
  const Property place = place_of(staged);
  const Json& loaded = loaded_.at(staged);
  if (const std::string failure = loaded.value("failure", ""); !failure.empty()) {
    // The parser's own words quote lines that may hold a password.
    const Match line = Pattern(R"(, line (\d+), column[^,]*$|, line (\d+))").find(failure);
    throw Error("{}{}: not valid {}", place.where, line ? ":" + line[1] + line[2] : "",
                is_yaml_file(staged) ? "YAML" : "properties");
  }
  std::vector<Property> properties;
  for (const Json& each : loaded.at("properties")) {
    properties.push_back({each.at("key"), each.at("text"), each.at("text"),
                          fmt::format("{}:{}", place.where, each.value("line", 0)), place.file,
                          each.at("line"), 0, each.at("key")});
  }
  return properties;
}

std::optional<Property> PropertyFiles::look_up(const std::string& key, const PropertyMap& known) {
  if (options.properties.contains(key))
    return Property{key, options.properties.at(key), options.properties.at(key), "--property"};
  if (const auto value = environment(as_variable(key).c_str()))
    return Property{key, *value, *value, "the environment"};
  for (const Path& file : stage.further) {
    if (stage.origin_of(file) == stage.file) continue;
    for (const Property& each : of(file)) {
      if (each.key == key) return each;
    }
  }
  return known.contains(key) ? std::optional(known.at(key)) : std::nullopt;
}

Property PropertyFiles::filled(Property property, const PropertyMap& known, std::string_view default_mark,
                               int depth) {
  std::string& text = property.value;
  for (size_t start = text.find("${"); start != std::string::npos && depth < kDeepestPlaceholder;
       start = text.find("${", start)) {
    const size_t end = end_of_placeholder(text, start);
    if (end == std::string::npos) break;
    const std::string inside =
        filled({.value = text.substr(start + 2, end - start - 2)}, known, default_mark, depth + 1).value;
    const size_t colon = inside.find(default_mark);
    std::string value = colon != std::string::npos ? inside.substr(colon + default_mark.size())
                                                   : text.substr(start, end - start + 1);
    if (const auto found = look_up(inside.substr(0, colon), known)) {
      Property filler = filled(*found, known, default_mark, depth + 1);
      if (!filler.file.empty() && end - start + 1 == trimmed(text).size()) {
        filler.key = property.key;
        return filler;
      }
      value = filler.value;
    }
    text.replace(start, end - start + 1, value);
    start += value.size();
  }
  return property;
}

}  // namespace poolchaos
