#pragma once

#include <map>

#include "harness/base/text.hpp"
#include "harness/experiments/spring/property_files.hpp"

namespace poolchaos {

/// A key as Spring compares them: "maximum-pool-size", "maximumPoolSize" and "maximum_pool_size" are one.
std::string relaxed(std::string_view key);

/// The properties that a Spring Boot application would see.
class Configuration {
 public:
  /// Reads the file and, beside it, those of the active profiles. `profiles` replaces the file's own choice.
  static Configuration load(const Path& file, Names profiles);

  /// They take the place of any with the same key.
  void add(const PropertyDocument& properties);

  /// Null if there is none.
  const Property* find(std::string_view key) const;
  /// Those whose key continues `prefix`, each with the rest of its key as written.
  std::vector<std::pair<std::string, const Property*>> below(std::string_view prefix) const;
  /// With each ${NAME:default} filled in from the environment, the properties or its default. One that has no
  /// value is an error, unless it may be `left`.
  std::string value_of(const Property& property, bool left = false) const;
  /// The items of a list, or the parts of a value between its commas.
  Names list(std::string_view key) const;

  std::vector<Path> files;
  Names active_profiles;
  /// Those that it has a document or a file for, and that are not active.
  Names other_profiles;

 private:
  std::string filled(std::string_view text, const Property& property, bool left, size_t& budget) const;

  /// By relaxed key.
  std::map<std::string, Property> properties_;
};

/// Whether a condition such as "prod & !(eu | us), staging" holds. Throws Error if it is not well formed.
bool profiles_match(std::string_view condition, const Names& active);

}  // namespace poolchaos
