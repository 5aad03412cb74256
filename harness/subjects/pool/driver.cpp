#include "harness/subjects/pool/driver.hpp"

#include <climits>

#include "harness/lab/network/mounts.hpp"

namespace poolchaos {
namespace {

constexpr size_t kLongestMessage = 1 << 20;
constexpr size_t kShown = 200;
constexpr int kRequestFd = 3;
constexpr int kMessageFd = 4;
constexpr int kDeepestMessage = 64;

// A driver may say this much, in short lines. A long line counts once more for each kilobyte.
constexpr double kLinesAtOnce = 200'000;
constexpr double kLinesPerRequest = 100;
constexpr double kLinesPerSecond = 1'000;

/// Throws std::range_error if the member is a number outside those bounds.
void require_within(const Json& object, const std::string& key, double least, double most) {
  const auto found = object.find(key);
  if (found != object.end() && found->is_number() &&
      (found->get<double>() < least || found->get<double>() > most))
    throw std::range_error(fmt::format("\"{}\": {} is out of range", key, to_text(*found)));
}

/// Checks each number that the protocol gives a meaning, so that no reader of the message or the history has
/// to.
void check_numbers(const Json& message) {
  // In microseconds, sums of these still fit.
  constexpr double kLongestTimeoutMs = 1e15;
  constexpr double kLargestExactInteger = 1LL << 53;
  const auto require_ints = [](const Json& object, std::initializer_list<const char*> keys) {
    for (const char* key : keys) require_within(object, key, INT_MIN, INT_MAX);
  };
  const auto event = message.find("event");
  const bool is_reply = event == message.end();
  const bool is_of_worker = !is_reply && (*event == "phase" || *event == "timeout");
  // Java gives -1 for a socket that is not bound yet.
  if (is_reply || is_of_worker || *event == "discarded") require_within(message, "port", -1, UINT16_MAX);
  if (is_of_worker) require_ints(message, {"worker"});
  if (!is_reply && *event == "pool") require_ints(message, {"total", "idle", "waiting"});
  if (!is_reply) return;
  if (const auto error = message.find("error"); error != message.end())
    require_within(*error, "code", -kLargestExactInteger, kLargestExactInteger);
  const auto effective = message.find("effective");
  if (effective == message.end()) return;
  require_ints(*effective, {"max_size", "min_idle"});
  const auto timeouts = effective->find("timeouts");
  if (timeouts == effective->end()) return;
  for (const auto& layer : timeouts->items())
    require_within(*timeouts, layer.key(), -kLongestTimeoutMs, kLongestTimeoutMs);
}

}  // namespace

Driver::Driver(EventLoop& loop, Outbox& outbox, const Names& command, const NetNamespace& network)
    : allowance_(kLinesAtOnce) {
  Pipe requests = make_pipe();
  Pipe messages = make_pipe();
  const Fd log = outbox.open_log(kLog);
  const Path temporary = kScratch / "driver";
  make_directories(temporary);

  const Command launch{.arguments = command,
                       .environment = {{"TMPDIR", temporary}},
                       .descriptors = {{1, log.get()},
                                       {2, log.get()},
                                       {kRequestFd, requests.read.get()},
                                       {kMessageFd, messages.write.get()}},
                       .network = network.fd()};
  process_ = std::make_unique<Process>(loop, launch, [this](const std::string& how) {
    messages_->drain();
    if (closing_) return;
    if (on_exit_) return on_exit_(process_->succeeded(), how);
    throw PartFailed(kLog, "the driver {}{}", how, hello_.is_null() ? " before its hello" : "");
  });
  requests_ = std::make_unique<RequestPipe>(loop, std::move(requests.write));
  messages_ = std::make_unique<Reader>(
      loop, std::move(messages.read),
      [this](std::string_view bytes) {
        if (closing_) return;
        lines_.feed(bytes, [this](std::string_view line) { receive(line); });
        if (lines_.unfinished() > kLongestMessage)
          throw PartFailed(kLog, "the driver sent a line of over 1 MiB");
      },
      [this, &loop] {
        // If it is exiting, its exit status makes the better message.
        hung_up_ = loop.after(200ms, [this] {
          if (!closing_ && !on_exit_) throw PartFailed(kLog, "the driver closed descriptor {}", kMessageFd);
        });
      });
}

bool Driver::can(std::string_view capability) const {
  return contains(hello_.value("capabilities", Names()), capability);
}

void Driver::request(Json message, OnMessage on_reply) {
  message["id"] = ++last_id_;
  allowance_ += kLinesPerRequest;
  awaited_[last_id_] = std::move(on_reply);
  requests_->send(to_text(message) + "\n", member<int>(message, "worker"));
}

void Driver::request_batch(Json message, Json then, OnMessage on_reply) {
  const size_t further = then.size();
  message["then"] = std::move(then);
  request(std::move(message), std::move(on_reply));
  for (size_t i = 0; i < further; ++i) awaited_[++last_id_] = [](const Json& /*reply*/) {};
}

void Driver::close() {
  closing_ = true;
  request({{"op", "close"}}, nullptr);
}

void Driver::count_against_allowance(std::string_view line) {
  const Instant before = std::exchange(last_heard_, now());
  allowance_ = std::min(kLinesAtOnce, allowance_ + to_seconds(last_heard_ - before) * kLinesPerSecond);
  allowance_ -= 1 + static_cast<double>(line.size()) / 1000;
  if (allowance_ < 0)
    throw PartFailed(kLog, "the driver sends far more than it is asked for, such as: {}",
                     line.substr(0, kShown));
}

void Driver::receive(std::string_view line) {
  count_against_allowance(line);
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepestMessage)
      throw PartFailed(kLog, "the driver sent a line nested over {} deep", kDeepestMessage);
    return true;
  };
  const auto breach = [line](std::string_view cause) {
    return PartFailed(kLog, "the driver sent a line that breaks the protocol ({}): {}", cause,
                      line.substr(0, kShown));
  };
  try {
    // A line with few brackets cannot be nested deeply, and is read faster without the callback.
    dispatch(std::ranges::count(line, '{') + std::ranges::count(line, '[') <= kDeepestMessage
                 ? Json::parse(line)
                 : Json::parse(line, limit_depth));
  } catch (const Json::exception& problem) {
    const std::string_view cause = problem.what();
    throw breach(cause.substr(cause.find("] ") + 2));
  } catch (const std::range_error& problem) {
    throw breach(problem.what());
  }
}

void Driver::dispatch(const Json& message) {
  if (hello_.is_null()) return accept_hello(message);
  check_numbers(message);
  if (message.contains("event")) {
    if (on_event_) on_event_(message);
    return;
  }
  const auto awaited = awaited_.extract(value_as<long long>(message.at("id")));
  if (!awaited)
    throw PartFailed(kLog, "the driver answered id {}, which is not awaited", to_text(message.at("id")));
  if (!message.at("ok").get<bool>()) message.at("error").at("message").get<std::string>();
  awaited.mapped()(message);
}

void Driver::accept_hello(const Json& message) {
  if (message.value("event", "") != "hello")
    throw PartFailed(kLog, "the driver's first message is not its hello");
  if (message.at("protocol") != 1) {
    throw PartFailed(kLog, "the driver speaks protocol {}, and this poolchaos speaks 1",
                     to_text(message.at("protocol")));
  }
  hello_ = {{"name", message.at("name").get<std::string>()},
            {"engines", message.at("engines").get<Names>()},
            {"capabilities", message.value("capabilities", Names())},
            {"versions", message.value("versions", Json::object())}};
}

}  // namespace poolchaos
