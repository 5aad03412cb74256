#pragma once

#include <cerrno>
#include <string>
#include <system_error>

/// The guest's first process. It is a small static program, so that it never has to wait for the host's
/// files.
namespace poolchaos::guest {

/// Passes on a system call's result, or throws "cannot ATTEMPT: reason" if it is negative.
template <typename Result>
Result must(Result result, const std::string& attempt) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot " + attempt);
  return result;
}

}  // namespace poolchaos::guest
