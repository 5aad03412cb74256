#pragma once

#include <map>
#include <set>

#include "harness/base/text.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// What a project's Java and Kotlin sources show of how it uses its database. They are searched, never run.
struct OwnCode {
  /// The files that make a DataSource bean.
  Names makers;
  /// By relaxed prefix, the type and body of each such bean that has ConfigurationProperties.
  std::map<std::string, std::string> bound;
  /// Whether one of those beans is there under every profile and condition.
  bool always_makes_one = false;
  /// Relaxed, every name that begins a string or a placeholder: the keys and prefixes that it may read.
  std::set<std::string> names;
  /// What it makes itself, so that Spring Boot's keys do not configure it.
  bool makes_jdbc_template = false;
  bool makes_session_factory = false;
  bool makes_transaction_manager = false;
  bool uses_jdbc_template = false;
  bool takes_connections = false;

  /// Takes in the sources of the module in that folder.
  void search(const Path& module);
};

}  // namespace poolchaos
