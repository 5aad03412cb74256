#pragma once

#include "harness/base/time.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

inline constexpr Duration kJdkToolLimit = 3min;

/// The programs of one JDK: the first that is new enough of JAVA_HOME's, the one whose java is on PATH, and
/// the distribution's.
class Jdk {
 public:
  /// Throws, with what to install, if there is none.
  Jdk();

  const Path& home() const { return home_; }
  std::string program(const std::string& name) const;

 private:
  Path home_;
};

}  // namespace poolchaos
