#pragma once

#include "harness/os/files.hpp"

// Telling poolchaos's own outputs from a user's files, which it never replaces or deletes.
namespace poolchaos {

/// Throws the error that says so, and names the file and the `option` that chooses another place.
[[noreturn]] void refuse_to_replace(const Path& file, std::string_view option = "--out");

/// Whether anything is there, if only a link that leads nowhere.
bool is_taken(const Path& path);

/// Whether it is a file with that text near its start.
bool begins_with_mark(const Path& file, std::string_view mark);

/// For outputs that can carry no mark: the digests of those that were written are listed in their folder.
class OwnFiles {
 public:
  explicit OwnFiles(Path folder) : folder_(std::move(folder)), list_(folder_ / ".poolchaos-files") {}

  /// Throws if the file is there, unless it is as write() left it.
  void claim(const Path& file) const;
  /// Claims it first, unless it has those very bytes.
  void write(const Path& file, std::string_view bytes) const;

 private:
  std::string line_for(const Path& file, std::string_view bytes) const;

  Path folder_;
  Path list_;
};

}  // namespace poolchaos
