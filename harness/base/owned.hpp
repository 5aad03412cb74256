#pragma once

#include <memory>

namespace poolchaos {

/// Owns an object of a C library, with the function that frees it.
template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

}  // namespace poolchaos
