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

}  // namespace poolchaos
