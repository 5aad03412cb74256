#pragma once

#include <regex>

#include "harness/base/error.hpp"
#include "harness/base/time.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

inline constexpr Duration kJdkToolLimit = 3min;
inline constexpr int kOldestJava = 17;

/// The programs of one JDK: JAVA_HOME's, or else the one whose java is on PATH.
class Jdk {
 public:
  Jdk() {
    const auto home = environment("JAVA_HOME");
    const auto java = home ? Path(*home) / "bin/java" : find_program("java");
    if (!java || !exists(*java)) throw Error("JDBC pools need java; {}", kRemedy);
    home_ = canonical(*java).parent_path().parent_path();
    std::smatch version;
    const std::string release = exists(home_ / "release") ? read_file(home_ / "release") : "";
    if (std::regex_search(release, version, std::regex("JAVA_VERSION=\"([0-9]{1,4})")) &&
        std::stoi(version[1]) < kOldestJava)
      throw Error("{} is older than Java {}; {}", home_.string(), kOldestJava, kRemedy);
  }

  const Path& home() const { return home_; }

  std::string program(const std::string& name) const {
    const Path path = home_ / "bin" / name;
    if (!exists(path)) throw Error("JDBC pools need {}, which {} lacks; {}", name, home_.string(), kRemedy);
    return path;
  }

 private:
  static constexpr std::string_view kRemedy =
      "run `sudo apt-get install default-jdk-headless`, or set JAVA_HOME to a JDK of version 17 or later";
  Path home_;
};

}  // namespace poolchaos
