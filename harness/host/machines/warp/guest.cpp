#include <unistd.h>

#include "harness/host/machines/machine.hpp"
#include "harness/host/machines/warp/qemu.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/installed.hpp"

namespace poolchaos {
namespace {

/// A virtual machine that skips idle time.
class Guest : public Machine {
 public:
  explicit Guest(const WarpOptions& options) : wall_limit_(options.wall_limit) {
    const Path qemu = find_qemu();
    const auto cache = cache_folder();
    if (!cache)
      throw Error("the warp clock needs a cache; set POOLCHAOS_CACHE to a folder that you can write");
    const Kernel kernel = options.kernel ? *options.kernel : stock_kernel(*cache);
    command_ = qemu_machine(qemu);
    // QEMU has "file:" only from 8.2, and from 10.0 refuses an "fd:" that is a file.
    command_.arguments.insert(command_.arguments.end(),
                              {"-incoming", "exec:command -p cat \"$POOLCHAOS_SNAPSHOT\""});
    command_.environment["POOLCHAOS_SNAPSHOT"] = booted_snapshot(*cache, qemu, kernel, options.wall_limit);
  }

  /// See harness/job/guest_contract.hpp.
  std::string preface() const override {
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

  bool skips_time() const override { return true; }
  std::string log_name() const override { return "console.log"; }
  Duration limit(Duration /*planned*/) const override { return wall_limit_; }

  std::string describe_breakdown(Duration reached) const override {
    if (!running()) return "the guest crashed: QEMU " + process_->describe_exit();
    return fmt::format("the guest reached the wall-time limit of {} at {} of the scenario (see --wall-limit)",
                       describe(wall_limit_), describe(reached));
  }

 private:
  Duration wall_limit_;
};

}  // namespace

std::unique_ptr<Machine> warp_machine(const WarpOptions& options) {
  return std::make_unique<Guest>(options);
}

}  // namespace poolchaos
