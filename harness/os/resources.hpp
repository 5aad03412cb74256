#pragma once

#include <optional>
#include <vector>

#include "harness/base/text.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// The folders of this process's cgroup and of those above it, under that controller in either version.
std::vector<Path> own_cgroups(const std::string& controller);

/// None if the file is missing, or says "max".
std::optional<long long> number_in(const Path& file);

/// Of the numbers that follow those words in one of the kernel's tables.
long long sum_after(const Names& keys, const Path& file);

/// The bytes that can still be had without swapping, within every cgroup's limit.
long long free_memory();

}  // namespace poolchaos
