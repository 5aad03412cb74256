#include "harness/os/apparmor.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/os/own_files.hpp"

namespace poolchaos {

Path apparmor_profile_of(const Path& program, const Path& root) {
  const Path profiles = root / "etc/apparmor.d";
  const std::string name = replaced(program.relative_path().string(), "/", ".");
  if (!begins_with_mark(root / "sys/module/apparmor/parameters/enabled", "Y") ||
      !is_regular_file(profiles / name) || is_taken(profiles / "disable" / name) ||
      is_taken(profiles / "force-complain" / name))
    return {};
  // MariaDB's package leaves a file of comments in place of MySQL's profile.
  const bool is_enforced =
      std::ranges::any_of(split(read_file(profiles / name), '\n'), [&](const std::string& line) {
        const std::string rule = trimmed(line.substr(0, line.find('#')));
        return rule.ends_with('{') && rule.find(program.string()) != std::string::npos &&
               rule.find("complain") == std::string::npos;
      });
  return is_enforced ? profiles / name : Path();
}

}  // namespace poolchaos
