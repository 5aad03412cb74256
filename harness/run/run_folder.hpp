#pragma once

#include <map>

#include "harness/base/json.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// OUT/SCENARIO/POOL, held by one run at a time.
class RunFolder {
 public:
  /// Writes the inputs. An earlier run moves to the folder "earlier.run", so that its result is neither taken
  /// for this one's nor lost if this one breaks down.
  RunFolder(Path path, const Json& resolved_scenario);

  void append(const std::string& file, std::string_view bytes);
  /// For when this run has a whole result of its own.
  void discard_earlier() const;

 private:
  void set_aside(const std::vector<Path>& files) const;

  Path path_;
  Fd lock_;
  std::map<std::string, Fd> files_;
};

/// Whether a run has set an earlier one aside there.
bool holds_earlier_run(const Path& folder);

/// Throws if another poolchaos is writing there.
Fd lock_run_folder(const Path& folder);

/// Words that show the end of a log, to follow an error message.
std::string end_of_log(const Path& log);

}  // namespace poolchaos
