#pragma once

#include <map>

#include "harness/base/json.hpp"
#include "harness/host/plan.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// What a proof adds to a run's folder.
inline constexpr const char* kFixedPoolFile = "fixed-pool.json";
inline constexpr const char* kTradeOffPoolFile = "trade-off-pool.json";
inline constexpr const char* kExperimentsFolder = "proof.runs";
/// The further runs of a scenario whose fault has several things to aim at.
inline constexpr const char* kTurnsFolder = "turns.runs";
inline constexpr const char* kEarlierFolder = "earlier.run";

/// Keeps other commands from writing in a folder for as long as it lives.
class FolderLock {
 public:
  /// Throws if another poolchaos is writing there.
  explicit FolderLock(const Path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  Fd folder_;
};

/// OUT/SCENARIO/POOL, held by one run at a time.
class RunFolder {
 public:
  /// Sets an earlier run aside, and writes the inputs.
  RunFolder(Path path, const Json& resolved_scenario);

  void write_scenario(const Json& resolved_scenario) const;
  void append(const std::string& file, std::string_view bytes);
  /// For when this run has a whole result of its own.
  void discard_earlier() const;

 private:
  Path path_;
  std::optional<FolderLock> lock_;
  std::map<std::string, Fd> files_;
};

/// Throws if the run would replace a file that no run wrote, or would change one of this command's inputs.
void claim_run_folder(const PlannedRun& run);
/// For a folder that is emptied: throws unless all that is below it belongs to runs.
void claim_folder_of_runs(const Path& folder);

/// Moves a run's files to "earlier.run" in its folder, so that its result is neither taken for the next one's
/// nor lost if that is skipped or breaks down. Those of a run that gave no result go to "unfinished.run".
void set_earlier_run_aside(const Path& folder);

/// Puts the files of the run in `from` in place of those in `to`.
void copy_run(const Path& from, const Path& to);

/// Whether a run has set an earlier one aside there.
bool holds_earlier_run(const Path& folder);

/// Words that show the end of a log, to follow an error message.
std::string end_of_log(const Path& log);

}  // namespace poolchaos
