#include "harness/os/user.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>

namespace poolchaos {

std::optional<Path> listed_home() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16 << 10> strings{};
  ::getpwuid_r(::geteuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? std::optional<Path>(found->pw_dir) : std::nullopt;
}

}  // namespace poolchaos
