#include "harness/subjects/pool/request_pipe.hpp"

#include <fcntl.h>

namespace poolchaos {

RequestPipe::RequestPipe(EventLoop& loop, Fd pipe)
    : loop_(loop), pipe_(pipe.get()), writer_(loop, std::move(pipe)) {
  // A pipe of one page counts as writable only when it is empty.
  ::fcntl(pipe_, F_SETPIPE_SZ, 1);
}

void RequestPipe::send(std::string line, std::optional<int> worker) {
  if (!worker) let_in(first_requests_.size());
  if (!worker || *worker < workers_known_) return writer_.write(line);
  workers_known_ = *worker + 1;
  first_requests_.push_back(std::move(line));
  if (on_empty_) return;
  let_in(1);
  on_empty_ = loop_.on_writable(pipe_, [this] {
    constexpr size_t kAtOnce = 2;
    if (first_requests_.empty()) return on_empty_.reset();
    if (writer_.backlog() == 0) let_in(std::min(kAtOnce, first_requests_.size()));
  });
}

void RequestPipe::let_in(size_t count) {
  std::string lines;
  for (; count > 0; --count, first_requests_.pop_front()) lines += first_requests_.front();
  writer_.write(lines);
}

}  // namespace poolchaos
