#pragma once

#include <functional>

#include "harness/os/files.hpp"

namespace poolchaos {

/// What the cache has of a guest for one set of inputs: QEMU's state of a machine, or all that a run sent.
/// Each is a folder with that state and a list of the files that the guest had looked at. A state may hold
/// secrets, so only the user can read them.
class SavedStates {
 public:
  enum class Of { machines, runs };
  SavedStates(const Path& cache, Of kind, std::string_view inputs);

  /// The state of one that is whole, and none of whose files has changed. It removes those that will never do
  /// again.
  std::optional<Path> find() const;
  /// Where a new one's state goes.
  Path new_state() const { return new_folder_ / "state"; }
  /// Adds the one that `save` writes there, and removes the least recently used beyond the limit.
  void add(std::string_view files_seen, const std::function<void()>& save) const;

 private:
  Path folder_;
  uintmax_t limit_;
  std::string key_;
  Path new_folder_;
};

/// False if the user has set their limit to 0.
bool may_save_machines();

/// How many there are, their size and the limit, in words.
std::string describe_saved_machines(const Path& cache);

}  // namespace poolchaos
