#pragma once

#include "harness/os/process.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {

/// QEMU's monitor, by which a machine is saved.
class Monitor {
 public:
  /// Adds it to QEMU's command. The machine will be saved as `state`.
  Monitor(Command& qemu, Path state);

  /// Stops the guest and saves it, or throws. The file appears only when it is whole.
  void save(Duration limit);
  void resume() { commands_->write(R"({"execute": "cont"})"); }

 private:
  Path state_;
  EventLoop loop_;
  Fd qemus_end_;
  std::optional<Writer> commands_;
  std::optional<Reader> reader_;
  std::string answers_;
};

}  // namespace poolchaos
