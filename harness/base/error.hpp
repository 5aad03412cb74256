#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace poolchaos {

/// Bad input, or a run that cannot go on. The message is written for the user.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Passes on a system call's result, or throws "cannot ATTEMPT: reason" if it is negative.
template <typename Result>
Result checked(Result result, std::string_view attempt) {
  if (result < 0) throw Error("cannot {}: {}", attempt, std::strerror(errno));
  return result;
}

}  // namespace poolchaos
