#include "harness/warp/guest.hpp"

#include <unistd.h>

#include "harness/base/error.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/installed.hpp"
#include "harness/warp/qemu.hpp"
#include "harness/warp/snapshot.hpp"

namespace poolchaos {
namespace {

/// See harness/guest/contract.hpp.
std::string order_for_guest() {
  std::vector<gid_t> groups(::getgroups(0, nullptr));
  groups.resize(
      checked(::getgroups(static_cast<int>(groups.size()), groups.data()), "list the user's groups"));
  Names group_ids{std::to_string(::getegid())};
  for (const gid_t group : groups) group_ids.push_back(std::to_string(group));
  Names fields{std::to_string(std::time(nullptr)), std::to_string(::geteuid()), join(group_ids, " "),
               std::filesystem::current_path(), own_executable()};
  for (char** variable = environ; *variable != nullptr; ++variable) fields.emplace_back(*variable);
  std::string body;
  for (const std::string& field : fields) body += field + '\0';
  return fmt::format("{}\n{}", body.size(), body);
}

}  // namespace

Guest Guest::prepare(const WarpOptions& options) {
  const Path qemu = find_qemu();
  const auto cache = cache_folder();
  if (!cache) throw Error("the warp clock needs a cache; set POOLCHAOS_CACHE to a folder that you can write");
  const Kernel kernel = options.kernel ? *options.kernel : stock_kernel(*cache);
  Command command = qemu_machine(qemu);
  // QEMU has "file:" only from 8.2, and from 10.0 refuses an "fd:" that is a file.
  command.arguments.insert(command.arguments.end(), {"-incoming", "exec:command -p cat \"$POOLCHAOS_SNAPSHOT\""});
  command.environment["POOLCHAOS_SNAPSHOT"] = booted_snapshot(*cache, qemu, kernel, options.wall_limit);
  return {std::move(command), order_for_guest()};
}

}  // namespace poolchaos
