#include "harness/os/stream.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>

#include "harness/base/error.hpp"

namespace poolchaos {

Reader::Reader(EventLoop& loop, Fd fd, OnBytes on_bytes, Callback on_end)
    : fd_(std::move(fd)), on_bytes_(std::move(on_bytes)), on_end_(std::move(on_end)) {
  set_non_blocking(fd_.get());
  watch_ = loop.on_readable(fd_.get(), [this] { read_once(); });
}

void Reader::drain() {
  constexpr int kMostBlocks = 64;
  for (int blocks = 0; blocks < kMostBlocks && watch_ && read_once(); ++blocks) {
  }
}

bool Reader::read_once() {
  std::array<char, 65536> block;
  const ssize_t size = ::read(fd_.get(), block.data(), block.size());
  if (size > 0) {
    on_bytes_({block.data(), static_cast<size_t>(size)});
  } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
    watch_.reset();
    if (on_end_) on_end_();
  }
  return size > 0;
}

Writer::Writer(EventLoop& loop, Fd fd) : loop_(loop), fd_(std::move(fd)) {
  set_non_blocking(fd_.get());
}

void Writer::write(std::string_view bytes) {
  pending_ += bytes;
  if (!watch_) flush();
}

void Writer::finish(Duration limit) {
  const Instant deadline = now() + limit;
  for (Duration left = limit; backlog() > 0 && left > 0s; left = deadline - now()) {
    pollfd writable{.fd = fd_.get(), .events = POLLOUT};
    ::poll(&writable, 1, static_cast<int>(std::min<Duration>(left, 1h) / 1ms));
    flush();
  }
}

void Writer::flush() {
  while (backlog() > 0) {
    const ssize_t size = ::write(fd_.get(), pending_.data() + sent_, backlog());
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
      if (sent_ > backlog()) pending_.erase(0, std::exchange(sent_, 0));
      if (!watch_) watch_ = loop_.on_writable(fd_.get(), [this] { flush(); });
      return;
    }
    sent_ += size < 0 ? backlog() : size;
  }
  pending_.clear();
  sent_ = 0;
  watch_.reset();
}

void LineSplitter::feed(std::string_view bytes, const Reader::OnBytes& on_line) {
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    const std::string_view line = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    partial_.empty() ? on_line(line) : on_line(std::exchange(partial_, {}).append(line));
  }
  partial_ += bytes;
}

Fd duplicate(int fd) {
  return Fd(checked(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "duplicate a descriptor"));
}

}  // namespace poolchaos
