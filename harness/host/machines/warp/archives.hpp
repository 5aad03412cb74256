#pragma once

#include <archive.h>

#include "harness/os/files.hpp"

namespace poolchaos {

/// Passes on libarchive's result, or throws its error about `file`.
la_ssize_t archive_checked(la_ssize_t result, archive* handle, const Path& file);

/// A file's bytes, however it is compressed.
std::string read_unpacked(const Path& file);

/// Writes a Debian package's regular files below `root`.
void unpack_deb(const Path& package, const Path& root);

}  // namespace poolchaos
