#include "drivers/reference/driver/channel.hpp"

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>

namespace poolchaos::reference {

std::optional<std::string> Channel::receive() {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    char chunk[4096];
    const ssize_t size = read(input_, chunk, sizeof chunk);
    if (size == 0) return std::nullopt;
    if (size > 0) {
      unread_.append(chunk, size);
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "reading descriptor " + std::to_string(input_));
    }
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

void Channel::send(std::string line) {
  const std::lock_guard lock(mutex_);
  if (!muted_) write_line(std::move(line));
}

void Channel::mute() {
  const std::lock_guard lock(mutex_);
  muted_ = true;
}

void Channel::send_last(std::string line) {
  const std::lock_guard lock(mutex_);
  write_line(std::move(line));
}

void Channel::write_line(std::string line) const {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t size = write(output_, rest.data(), rest.size());
    if (size >= 0) {
      rest.remove_prefix(size);
    } else if (errno != EINTR) {
      return;  // The harness is gone, which receive() is about to find out.
    }
  }
}

}  // namespace poolchaos::reference
