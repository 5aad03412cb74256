#pragma once

#include "harness/job/engine.hpp"

namespace poolchaos {

/// Fetches and unpacks an image that skopeo knows by that name, unless the cache has it. It needs no daemon
/// and no root.
InstalledImage prepare_image(const std::string& name);

}  // namespace poolchaos
