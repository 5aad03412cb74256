#include "harness/host/machines/warp/qemu.hpp"

#include "harness/host/machines/warp/architecture.hpp"
#include "harness/job/guest_contract.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {

Path find_qemu() {
  return require_tool({guest_architecture().qemu, "POOLCHAOS_QEMU", "qemu"});
}

Command qemu_machine(const Path& qemu) {
  const std::vector<Names> options{
      {"-nodefaults", "-no-user-config", "-no-reboot"},
      {"-display", "none"},
      {"-nic", "none"},
      {"-accel", "tcg"},
      guest_architecture().machine,
      {"-m", "3072"},
      // One instruction takes 1 ns, and an idle CPU jumps to its next timer.
      {"-icount", "shift=0,sleep=off"},
      {"-rtc", "clock=vm"},
      // The guest is stopped for its snapshot, and should run when it is restored.
      {"-global", "migration.store-global-state=off"},
      {"-serial", "stdio"},
      {"-chardev", fmt::format("socket,id=channel,fd={}", kLabChannel)},
      {"-device", "virtio-serial-pci,max_ports=2"},
      {"-device", "virtserialport,chardev=channel"},
      {"-virtfs", fmt::format("local,path=/,mount_tag={},security_model=none,readonly=on,multidevs=remap",
                              kHostFilesTag)},
  };
  Command command{.arguments = {qemu}};
  for (const Names& option : options)
    command.arguments.insert(command.arguments.end(), option.begin(), option.end());
  return command;
}

std::string up_to_panic(std::string log) {
  std::erase(log, '\r');
  return log.substr(0, log.find('\n', log.find("Kernel panic")));
}

}  // namespace poolchaos
