#include "harness/job/outbox.hpp"

#include <algorithm>
#include <charconv>

namespace poolchaos {
namespace {

constexpr size_t kLogHeadBytes = 8 << 20;
constexpr size_t kLogTailBytes = 64 << 10;
constexpr size_t kLargestBatch = 32 << 10;
constexpr size_t kLargestBacklog = 256 << 20;

}  // namespace

std::string as_file_name(std::string name) {
  std::replace(name.begin(), name.end(), '/', '_');
  if (name == "." || name == "..") name.assign(name.size(), '_');
  return name;
}

void Outbox::append(const std::string& file, std::string_view bytes) {
  if (file != batch_file_) send();
  batch_file_ = file;
  batch_ += bytes;
  const bool is_history = file == "history.jsonl";
  if (is_history && batch_.size() > kLargestBatch) {
    send();
  } else if (!send_soon_) {
    send_soon_ = loop_.after(is_history ? history_delay_ : kDelay, [this] { send(); });
  }
}

void Outbox::send() {
  send_soon_.reset();
  if (batch_file_.empty()) return;
  const std::string record = framed(batch_file_, batch_);
  if (copy_) *copy_ += record;
  writer_.write(record);
  batch_file_.clear();
  batch_.clear();
  if (writer_.backlog() > kLargestBacklog && !std::exchange(is_swamped_, true))
    throw Error("the run makes output faster than it can be stored");
}

Fd Outbox::open_log(const std::string& file, const Reader::OnBytes& on_bytes) {
  Pipe pipe = make_pipe();
  Log& log = logs_.emplace_back(Log{file});
  append(file, "");
  log.reader =
      std::make_unique<Reader>(loop_, std::move(pipe.read), [this, &log, on_bytes](std::string_view bytes) {
        add_to_log(log, bytes);
        if (on_bytes) on_bytes(bytes);
      });
  return std::move(pipe.write);
}

/// A flooded log is cut between lines where it can be, since half a password would not be found and hidden.
void Outbox::add_to_log(Log& log, std::string_view bytes) {
  log.size += bytes.size();
  if (log.size <= kLogHeadBytes) return append(log.file, bytes);
  if (!log.is_flooded) {
    const size_t line_end = bytes.find('\n');
    const std::string_view rest_of_line = bytes.substr(0, line_end);
    append(log.file, rest_of_line);
    bytes.remove_prefix(rest_of_line.size());
    log.is_flooded = line_end != std::string_view::npos || log.size > kLogHeadBytes + kLogTailBytes;
  }
  log.tail += bytes;
  if (log.tail.size() <= kLogTailBytes) return;
  const size_t excess = log.tail.size() - kLogTailBytes;
  const size_t line_end = log.tail.find('\n', excess - 1);
  log.tail.erase(0, line_end < log.tail.size() - 1 ? line_end + 1 : excess);
}

void Outbox::drain_logs() {
  for (Log& log : logs_) log.reader->drain();
}

void Outbox::finish(bool is_the_end) {
  drain_logs();
  for (Log& log : logs_) {
    if (!log.tail.empty())
      append(log.file, fmt::format("\n[{} bytes in all; the end follows]\n{}", log.size, log.tail));
  }
  logs_.clear();
  if (is_the_end) append(kEnd, "");
  send();
  // The lab's parts are still on the loop, and one that failed now would take the finished run with it.
  writer_.finish(kWaitForSupervisor);
}

void Outbox::end_copy(bool is_needed) {
  if (is_needed) writer_.write(*copy_);
  copy_.reset();
}

void Outbox::flush() {
  send();
  loop_.run_until([this] { return writer_.backlog() == 0; }, kWaitForSupervisor);
}

void Inbox::feed(std::string_view bytes) {
  received_ += bytes;
  std::string_view rest = received_;
  for (size_t line_end = rest.find('\n'); line_end != std::string_view::npos; line_end = rest.find('\n')) {
    size_t size = 0;
    const std::string_view header = rest.substr(0, line_end);
    const auto number = std::from_chars(header.begin(), header.end(), size);
    const std::string file(std::min(number.ptr + 1, header.end()), header.end());
    if (number.ec != std::errc() || file.empty() || as_file_name(file) != file)
      throw Error("the lab sent nonsense");
    if (rest.size() - line_end - 1 < size) break;
    on_append_(file, rest.substr(line_end + 1, size));
    rest.remove_prefix(line_end + 1 + size);
  }
  received_.erase(0, received_.size() - rest.size());
}

}  // namespace poolchaos
