#pragma once

#include <map>

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// OUT/SCENARIO/POOL, held by one run at a time.
class RunFolder {
 public:
  /// Removes an earlier run's files, so that its result cannot be taken for this one's, and writes the
  /// inputs.
  RunFolder(Path path, const Scenario& resolved);

  void append(const std::string& file, std::string_view bytes);
  /// The file appears whole or not at all.
  void write_result(const Json& result) const;
  /// Words that show the end of a log, to follow an error message.
  std::string end_of_log(const std::string& file) const;

 private:
  Path path_;
  Fd lock_;
  std::map<std::string, Fd> files_;
};

}  // namespace poolchaos
