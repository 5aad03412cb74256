#pragma once

#include <map>

#include "harness/base/text.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// One setting of a Java application, with its key flattened as in "a.b[0].c".
struct Property {
  std::string key;
  /// With the placeholders filled in that have a value.
  std::string value;
  /// As written.
  std::string text;
  /// "file:line", or what else gave it.
  std::string where;
  /// The user's file that has it, if one does. Before Spring Boot 2 the line is not known, and is 0.
  Path file;
  int line = 0;
  /// Where the text begins in that line, in XML.
  size_t column = 0;
  /// The key as the file has it, where `key` is only the audit's name for it.
  std::string spelling;

  const std::string& own_key() const { return spelling.empty() ? key : spelling; }
};

/// Keys with new values.
using NewValues = std::map<std::string, std::string>;

/// A key as Spring compares them: "maximum-pool-size", "maximumPoolSize" and "maximum_pool_size" are one.
std::string relaxed(std::string_view key);

/// Whether a regular expression finds anything in the text, whatever the case.
bool has_match(const std::string& text, const char* pattern);

bool is_yaml_file(const Path& file);
/// YAML, or .properties.
bool is_spring_file(const Path& file);
bool is_xml_file(const Path& file);

/// As the user would type it from here.
std::string shown(const Path& path);

/// The properties that an application has.
class Configuration {
 public:
  /// An earlier one with the same key stays.
  void add(const Property& property);
  /// For one that is kept elsewhere.
  void note_any_password(const Property& property);

  /// Null if there is none.
  const Property* find(std::string_view key) const;
  /// Empty if there is none.
  std::string value(std::string_view key) const;
  /// Those whose key continues `prefix`, each with the rest of its key as written.
  std::vector<std::pair<std::string, const Property*>> below(std::string_view prefix) const;
  /// Ends a message about something that another profile, or a config server, may have.
  std::string where_else() const;
  /// The text, without any password that it has outside the names of `files`.
  std::string without_secrets(const std::string& text) const;

  /// The file or project, for messages.
  std::string name;
  /// What makes pools of it, for messages.
  std::string framework = "Spring Boot";
  bool is_a_projects = false;
  Names files;
  Names active_profiles;
  /// Those that it has a document or a file for, and that are not active.
  Names other_profiles;
  /// What keeps more of its settings, out of reach; empty if nothing does.
  std::string config_server;

 private:
  /// By relaxed key.
  std::map<std::string, Property> properties_;
  Names passwords_;
};

/// Words that name the option which gives the first placeholder in `value` a value.
std::string how_to_fill(const std::string& value);

}  // namespace poolchaos
