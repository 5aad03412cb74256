#pragma once

#include "harness/project/compose/compose_file.hpp"

namespace poolchaos {

/// A server that one of a service's variables names, by a URL, a connection string or a bare host name.
struct ServerAddress {
  std::string variable;
  /// In lower case; empty for a bare name.
  std::string scheme;
  std::string host;
  int port = 0;
  /// These have a Draft's marks.
  std::string user;
  std::string password;
  std::string database;
  /// Whether all of it came from one secret, of which the password cannot be referred to alone.
  bool is_secret = false;

  /// The lab's for its scheme, or empty.
  std::string engine() const;
  bool is_local() const;
};

std::vector<ServerAddress> addresses_in(const Variables& variables, const Draft& draft);

}  // namespace poolchaos
