#include "harness/warp/guest.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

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
  utsname host{};
  ::uname(&host);
  if (std::string_view(host.machine) != "x86_64") {
    throw Error("the warp clock runs this machine's own programs in an x86_64 guest, and this machine is {}",
                host.machine);
  }
  const Path qemu = find_qemu();
  const auto cache = cache_folder();
  if (!cache) throw Error("the warp clock needs a cache; set POOLCHAOS_CACHE to a folder that you can write");
  const Kernel kernel = options.kernel ? *options.kernel : stock_kernel(*cache);
  Fd snapshot = open_file(booted_snapshot(*cache, qemu, kernel, options.wall_limit), O_RDONLY);
  Command command = qemu_machine(qemu);
  command.arguments.insert(command.arguments.end(), {"-incoming", fmt::format("fd:{}", kQemuSnapshot)});
  command.descriptors[kQemuSnapshot] = snapshot.get();
  return {std::move(command), order_for_guest(), std::move(snapshot)};
}

}  // namespace poolchaos
