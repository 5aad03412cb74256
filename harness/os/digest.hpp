#pragma once

#include <string>
#include <string_view>

namespace poolchaos {

/// In lower-case hexadecimal.
std::string sha256_of(std::string_view bytes);

/// Its first 128 bits, as the name of what is made from those inputs.
inline std::string cache_key(std::string_view inputs) {
  return sha256_of(inputs).substr(0, 32);
}

}  // namespace poolchaos
