#include "harness/host/machines/warp/monitor.hpp"

namespace poolchaos {
namespace {

constexpr int kQemuMonitor = 4;
constexpr std::string_view kSaveState =
    R"({"execute": "qmp_capabilities"})"
    R"({"execute": "migrate-set-capabilities", "arguments": {"capabilities": [{"capability": "events", "state": true}]}})"
    R"({"execute": "migrate-set-parameters", "arguments": {"max-bandwidth": 10000000000}})"
    R"({"execute": "stop"})"
    R"({"execute": "migrate", "arguments": {"uri": "exec:s=$POOLCHAOS_SAVE_AS; )"
    R"(command -p cat >\"$s.partial\" && command -p mv \"$s.partial\" \"$s\""}})";

}  // namespace

Monitor::Monitor(Command& qemu, Path state) : state_(std::move(state)) {
  Fd ours;
  std::tie(ours, qemus_end_) = make_socket_pair();
  qemu.arguments.insert(
      qemu.arguments.end(),
      {"-chardev", fmt::format("socket,id=monitor,fd={}", kQemuMonitor), "-mon", "monitor,mode=control"});
  qemu.descriptors[kQemuMonitor] = qemus_end_.get();
  qemu.environment["POOLCHAOS_SAVE_AS"] = state_;
  commands_.emplace(loop_, duplicate(ours.get()));
  reader_.emplace(loop_, std::move(ours), [this](std::string_view bytes) { answers_ += bytes; });
}

void Monitor::save(Duration limit) {
  qemus_end_ = Fd();
  commands_->write(kSaveState);
  const auto answered = [this](const char* word) { return answers_.find(word) != std::string::npos; };
  loop_.run_until(
      [&] {
        return answered("\"completed\"") || answered("\"failed\"") || answered("\"error\"") ||
               reader_->ended();
      },
      limit);
  // QEMU reports completion before the file is closed.
  for (int tries = 0; tries < 1000 && answered("\"completed\"") && !exists(state_); ++tries)
    loop_.run_until([] { return false; }, 10ms);
  if (!exists(state_))
    throw Error("QEMU could not save the guest in {}:{}", state_.string(), last_lines(answers_, 2));
}

}  // namespace poolchaos
