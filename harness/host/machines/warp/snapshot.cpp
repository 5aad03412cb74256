#include <list>

#include "harness/base/error.hpp"
#include "harness/host/machines/warp/architecture.hpp"
#include "harness/host/machines/warp/modules.hpp"
#include "harness/host/machines/warp/qemu.hpp"
#include "harness/job/guest_contract.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/installed.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {
namespace {

/// Beside the console and an exit on panic, these only save time: no self-tests, watchdogs or hardening.
std::string kernel_arguments() {
  return guest_architecture().kernel_arguments +
         " quiet panic=-1 mitigations=off cryptomgr.notests nowatchdog init_on_alloc=0 audit=0 apparmor=0 "
         "selinux=0 cgroup_disable=memory transparent_hugepage=never";
}

constexpr std::string_view kSaveState =
    R"({"execute": "qmp_capabilities"})"
    R"({"execute": "migrate-set-capabilities", "arguments": {"capabilities": [{"capability": "events", "state": true}]}})"
    R"({"execute": "migrate-set-parameters", "arguments": {"max-bandwidth": 10000000000}})"
    R"({"execute": "stop"})"
    R"({"execute": "migrate",  "arguments": {"uri": "exec:command -p cat >partial && command -p mv partial state"}})";

/// One boot, to the point where the guest awaits its order.
class Boot {
 public:
  Boot(const Path& qemu, const Kernel& kernel, const Path& folder) {
    auto [channel, guests_channel] = make_socket_pair();
    auto [monitor, qemus_monitor] = make_socket_pair();
    Pipe console = make_pipe();
    Command command = qemu_machine(qemu);
    command.arguments.insert(
        command.arguments.end(),
        {"-kernel", kernel.image, "-initrd", "initramfs", "-append", kernel_arguments(), "-chardev",
         fmt::format("socket,id=monitor,fd={}", kQemuMonitor), "-mon", "monitor,mode=control"});
    command.folder = folder;
    command.descriptors = {{1, console.write.get()},
                           {2, console.write.get()},
                           {kLabChannel, guests_channel.get()},
                           {kQemuMonitor, qemus_monitor.get()}};
    qemu_.emplace(loop_, command);
    commands_.emplace(loop_, duplicate(monitor.get()));
    readers_.emplace_back(loop_, std::move(console.read),
                          [this](std::string_view bytes) { console_ += bytes; });
    readers_.emplace_back(loop_, std::move(channel), [this](std::string_view bytes) { said_ += bytes; });
    readers_.emplace_back(loop_, std::move(monitor), [this](std::string_view bytes) { answers_ += bytes; });
  }

  void save(const Path& state, Duration limit) {
    const Instant give_up = now() + limit;
    await([this] { return said_ == kGuestReady; }, give_up, limit);
    commands_->write(kSaveState);
    const auto answered = [this](const char* word) { return answers_.find(word) != std::string::npos; };
    await([&] { return answered("\"completed\"") || answered("\"failed\"") || answered("\"error\""); },
          give_up, limit);
    // QEMU reports completion before the file is closed.
    for (int tries = 0; tries < 500 && answered("\"completed\"") && !exists(state); ++tries) {
      loop_.run_until([] { return false; }, 20ms);
    }
    if (!exists(state))
      throw Error("QEMU could not save the guest in {}:{}", state.string(),
                  last_lines(answers_ + console_, 8));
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
  std::optional<Writer> commands_;
  std::list<Reader> readers_;
  std::string console_;
  std::string said_;
  std::string answers_;
};

}  // namespace

Path booted_snapshot(const Path& cache, const Path& qemu, const Kernel& kernel, Duration limit) {
  const Path init = helper_program("poolchaos-guest");
  const std::vector<Path> modules = modules_to_load(kernel.modules);
  std::string inputs =
      join(qemu_machine(qemu).arguments) + kernel_arguments() + file_stamp(qemu) + file_stamp(kernel.image);
  for (const Path& module : modules) inputs += file_stamp(module);
  return cached(cache, "snapshot", inputs + read_file(init),
                [&](const Path& folder) {
                  announce("booting the warp clock's guest, once; later runs start from its snapshot");
                  write_initramfs(folder / "initramfs", init, modules);
                  Boot(qemu, kernel, folder).save(folder / "state", limit);
                  remove(folder / "initramfs");
                }) /
         "state";
}

}  // namespace poolchaos
