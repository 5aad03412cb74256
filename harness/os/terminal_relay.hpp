#pragma once

#include <termios.h>

#include "harness/os/stream.hpp"

namespace poolchaos {

/// Joins this process's terminal to a new one, which a child in another session can take as its own. Until
/// this object goes, every key is passed on, Ctrl-C too.
class TerminalRelay {
 public:
  explicit TerminalRelay(EventLoop& loop);
  TerminalRelay(const TerminalRelay&) = delete;
  ~TerminalRelay();

  int childs_end() const { return childs_end_.get(); }
  /// Passes on the window's size, if that has changed.
  void follow_window() const;

 private:
  termios original_{};
  Fd childs_end_;
  std::optional<Writer> keys_;
  std::optional<Reader> screen_;
  EventLoop::Handle on_keys_;
};

}  // namespace poolchaos
