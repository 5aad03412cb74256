#pragma once

#include "harness/scenario/document.hpp"

namespace poolchaos {

/// Reads YAML, or JSON, with its aliases and merge keys resolved. Each scalar stays the text that it is
/// written as. A value with the tag !reset or !override becomes an object with that one key.
std::shared_ptr<Document> load_yaml(const Path& file);

}  // namespace poolchaos
