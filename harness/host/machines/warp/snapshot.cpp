#include <list>

#include "harness/base/error.hpp"
#include "harness/host/machines/warp/architecture.hpp"
#include "harness/host/machines/warp/modules.hpp"
#include "harness/host/machines/warp/monitor.hpp"
#include "harness/host/machines/warp/qemu.hpp"
#include "harness/job/guest_contract.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/installed.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {
namespace {

/// Beside the console and an exit on panic, these only save time: no self-tests, watchdogs, hardening or
/// accounting.
std::string kernel_arguments() {
  return guest_architecture().kernel_arguments +
         " quiet panic=-1 mitigations=off cryptomgr.notests nowatchdog init_on_alloc=0 audit=0 apparmor=0 "
         "selinux=0 cgroup_disable=memory transparent_hugepage=never psi=0";
}

/// One boot, to the point where the guest awaits its order.
class Boot {
 public:
  Boot(const Path& qemu, const Kernel& kernel, const Path& folder) {
    auto [channel, guests_channel] = make_socket_pair();
    Pipe console = make_pipe();
    Command command = qemu_machine(qemu);
    command.arguments.insert(command.arguments.end(), {"-kernel", kernel.image, "-initrd", "initramfs",
                                                       "-append", kernel_arguments()});
    if (const std::string& code = guest_architecture().acpi_code; !code.empty()) {
      write_file(folder / "aml", code);
      command.arguments.insert(command.arguments.end(), {"-acpitable", "sig=SSDT,data=aml"});
    }
    command.folder = folder;
    command.descriptors = {
        {1, console.write.get()}, {2, console.write.get()}, {kLabChannel, guests_channel.get()}};
    monitor_.emplace(command, folder / "state");
    qemu_.emplace(loop_, command);
    readers_.emplace_back(loop_, std::move(console.read),
                          [this](std::string_view bytes) { console_ += bytes; });
    readers_.emplace_back(loop_, std::move(channel), [this](std::string_view bytes) { said_ += bytes; });
  }

  void save(Duration limit) {
    const Instant give_up = now() + limit;
    await([this] { return said_ == kGuestReady; }, give_up, limit);
    monitor_->save(give_up - now());
  }

 private:
  void await(const std::function<bool()>& done, Instant give_up, Duration limit) {
    loop_.run_until([&] { return done() || !qemu_->running(); }, give_up - now());
    if (done()) return;
    readers_.front().drain();

    throw Error("the guest did not boot{}; its console {}{}",
                qemu_->running() ? " within the wall-time limit of " + describe(limit)
                                 : ": QEMU " + qemu_->describe_exit(),
                console_.empty() ? "is empty" : "ends:", last_lines(up_to_panic(console_), 15));
  }

  EventLoop loop_;
  std::optional<Process> qemu_;
  std::optional<Monitor> monitor_;
  std::list<Reader> readers_;
  std::string console_;
  std::string said_;
};

}  // namespace

Path booted_snapshot(const Path& cache, const Path& qemu, const Kernel& kernel, Duration limit) {
  const Path init = helper_program("poolchaos-guest");
  const std::vector<Path> modules = modules_to_load(kernel.modules);
  std::string inputs =
      join(qemu_machine(qemu).arguments) + kernel_arguments() + file_stamp(qemu) + file_stamp(kernel.image);
  for (const Path& module : modules) inputs += file_stamp(module);
  return cached(cache, "snapshot", inputs + guest_architecture().acpi_code + read_file(init),
                [&](const Path& folder) {
                  announce("booting the warp clock's guest, once; later runs start from its snapshot");
                  write_initramfs(folder / "initramfs", init, modules);
                  Boot(qemu, kernel, folder).save(limit);
                  remove(folder / "initramfs");
                }) /
         "state";
}

}  // namespace poolchaos
