#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "harness/os/files.hpp"

namespace poolchaos {

/// The user's cache folder, made if need be; none if it cannot be written.
std::optional<Path> cache_folder();

/// Tells the user, on standard error, of slow work that is about to start.
void announce(std::string_view work);

/// Changes whenever the file is replaced or rewritten.
std::string file_stamp(const Path& path);

/// The cache entry of that `kind` for `inputs`, which `build` fills first if it is missing or damaged.
/// Processes take turns, and an entry appears only when whole. Nothing may write to it afterwards.
Path cached(const Path& cache, std::string_view kind, std::string_view inputs,
            const std::function<void(const Path& empty_folder)>& build);

}  // namespace poolchaos
