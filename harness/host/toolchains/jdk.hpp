#pragma once

#include <array>

#include "harness/base/time.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

inline constexpr Duration kJdkToolLimit = 3min;
/// Those that scripts/install can fetch.
inline constexpr std::array kLongTermJavas{8, 11, 17, 21, 25};

/// The programs of one JDK: the first that is new enough of JAVA_HOME's, the one whose java is on PATH, and
/// the distribution's.
class Jdk {
 public:
  /// Throws, with what to install, if there is none.
  Jdk();
  /// One of just that version, such as 8 or 21, from the same places or the cache. It need have no compiler.
  explicit Jdk(int version);

  const Path& home() const { return home_; }
  /// Zero if it does not say.
  int version() const;
  std::string program(const std::string& name) const;

 private:
  Path home_;
};

/// The oldest Java that can load that jar, going by its first class; zero if it has none.
int java_needed_by(const Path& jar);

}  // namespace poolchaos
