#pragma once

#include <memory>

#include "harness/base/text.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// Somewhere to download Debian packages of the guest's architecture from, without root.
class PackageSource {
 public:
  virtual ~PackageSource() = default;
  /// The words of the package's direct dependencies, among which are their names. None if it is not offered.
  virtual Names dependency_words(const std::string& package) const = 0;
  virtual Path download(const std::string& package) const = 0;
};

/// This machine's apt, with package lists of its own in `folder`: the machine's may be stale or absent.
std::unique_ptr<PackageSource> open_private_apt(const Path& folder);

/// Debian's archive, or the mirror in POOLCHAOS_DEBIAN_MIRROR, read with curl into `folder`.
std::unique_ptr<PackageSource> open_debian_archive(const Path& folder);

}  // namespace poolchaos
