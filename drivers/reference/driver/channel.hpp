// Threads: one receives, any number send. `mutex_` keeps lines whole and guards `muted_`.
#pragma once

#include <mutex>
#include <optional>
#include <string>

namespace poolchaos::reference {

// Lines to and from the harness, over two descriptors that it does not own.
class Channel {
 public:
  Channel(int input, int output) : input_(input), output_(output) {}

  // Empty at the end of the input.
  std::optional<std::string> receive();

  void send(std::string line);
  // From now on only send_last() is heard.
  void mute();
  void send_last(std::string line);

 private:
  void write_line(std::string line) const;

  const int input_;
  const int output_;
  std::string unread_;
  std::mutex mutex_;
  bool muted_ = false;
};

}  // namespace poolchaos::reference
