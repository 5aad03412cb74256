#pragma once

#include <string>

namespace poolchaos {

struct KnownImage {
  /// The lab's engine for it; "image" for another server; "pooler" for one that stands in front of a
  /// database; "tool" for what no service depends on, such as a front proxy; or empty if it is not known.
  std::string engine;
  int port = 0;
  /// As a dependency's `version`; empty if its tag does not say.
  std::string version;
  /// Whether it has more than the engine does, or is only like it.
  bool is_variant = false;
};

KnownImage look_up_image(const std::string& image);

}  // namespace poolchaos
