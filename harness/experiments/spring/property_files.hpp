#pragma once

#include <string>
#include <vector>

#include "harness/os/files.hpp"

namespace poolchaos {

/// One setting of a Spring Boot application, with its key flattened as in "a.b[0].c".
struct Property {
  std::string key;
  std::string value;
  /// "file:line"
  std::string where;
};

using PropertyDocument = std::vector<Property>;

/// The documents in a file's text. Errors name `file` and the line.
std::vector<PropertyDocument> parse_yaml(const std::string& text, const Path& file);
std::vector<PropertyDocument> parse_properties(const std::string& text, const Path& file);

bool is_yaml_file(const Path& file);
bool is_spring_file(const Path& file);

/// The properties as a file of that kind would have them.
std::string write_yaml(const PropertyDocument& properties);
std::string write_properties(const PropertyDocument& properties);

/// From "30", which is in `unit`, or "30s", or "PT30S".
Duration spring_duration(const Property& property, const std::string& text, Duration unit);

/// As a pool file has it. `type` is "number", "flag", "duration" or "text".
Json typed_value(const Property& property, const std::string& text, const std::string& type);

}  // namespace poolchaos
