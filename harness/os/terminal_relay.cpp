#include "harness/os/terminal_relay.hpp"

#include <pty.h>

#include <array>

#include "harness/base/error.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

TerminalRelay::TerminalRelay(EventLoop& loop) {
  checked(::tcgetattr(STDIN_FILENO, &original_), "read the terminal's settings");
  int ours = -1;
  int childs = -1;
  checked(::openpty(&ours, &childs, nullptr, &original_, nullptr), "open a terminal");
  childs_end_ = Fd(childs);
  keys_.emplace(loop, duplicate(ours));
  screen_.emplace(loop, Fd(ours), [](std::string_view bytes) {
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    std::fflush(stdout);
  });
  follow_window();
  // A Reader would make the terminal non-blocking, for the user's own shell too.
  on_keys_ = loop.on_readable(STDIN_FILENO, [this] {
    std::array<char, 4096> keys;
    const ssize_t size = ::read(STDIN_FILENO, keys.data(), keys.size());
    size > 0 ? keys_->write({keys.data(), static_cast<size_t>(size)}) : on_keys_.reset();
  });
  termios raw = original_;
  ::cfmakeraw(&raw);
  ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

TerminalRelay::~TerminalRelay() {
  screen_->drain();
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &original_);
}

void TerminalRelay::follow_window() const {
  winsize size{};
  if (::ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0) ::ioctl(childs_end_.get(), TIOCSWINSZ, &size);
}

}  // namespace poolchaos
