#pragma once

#include <map>

#include "harness/base/json.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// OUT/SCENARIO/POOL, held by one run at a time.
class RunFolder {
 public:
  /// Removes an earlier run's files, so that its result cannot be taken for this one's, and writes the
  /// inputs.
  RunFolder(Path path, const Json& resolved_scenario);

  void append(const std::string& file, std::string_view bytes);

 private:
  Path path_;
  Fd lock_;
  std::map<std::string, Fd> files_;
};

/// Throws if another poolchaos is writing there.
Fd lock_run_folder(const Path& folder);

/// Words that show the end of a log, to follow an error message.
std::string end_of_log(const Path& log);

}  // namespace poolchaos
