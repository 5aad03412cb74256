#pragma once

#include <string>

#include "harness/os/files.hpp"

namespace poolchaos {

/// What a cache entry held when it was built.
struct CacheSeal {
  /// The entry, which lies beside the seal's file.
  Path folder;
  /// A digest of its files' sizes and times, which is quick to take.
  std::string stamps;
  /// A digest of their bytes.
  std::string contents;

  static CacheSeal of(const Path& folder);
  /// None if the file is missing or is no seal.
  static std::optional<CacheSeal> read(const Path& file);
  void write(const Path& file) const;

  /// Whether no file has been touched, added or removed, and the machine has not been restarted.
  bool is_untouched() const;
};

}  // namespace poolchaos
