#pragma once

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// How a client logs in to a dependency's servers.
struct Account {
  std::string user;
  std::string password;
  std::string database;
};

/// The lab's own, or the external servers'. Throws if the variable with their password is not set.
Account account_of(const Scenario& scenario, const Dependency& dependency);

/// The variables by which a program finds the database: poolchaos's own, and those that stock clients read.
std::map<std::string, std::string> database_variables(const Scenario& scenario);

/// As one part of a URL.
std::string url_encoded(const std::string& text);

}  // namespace poolchaos
