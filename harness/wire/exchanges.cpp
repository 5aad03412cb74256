#include "harness/wire/exchanges.hpp"

#include "harness/base/layer.hpp"
#include "harness/wire/sql_messages.hpp"

namespace poolchaos {
namespace {

using WaitFor = Exchanges::Wait::For;

/// What a server sends this soon after a piece of an answer is more of that answer.
constexpr Duration kOneAnswer = 200ms;

std::string describe_close(std::string_view how) {
  if (how == "kernel_gave_up") return "the kernel gave up on the connection";
  if (how == "firewall_reset") return "the firewall reset the connection";
  if (how == "server_reset") return "the server refused or reset the connection";
  return how == "server_closed" ? "the server closed the connection" : "the program gave up waiting";
}

}  // namespace

void Exchanges::client_sent(int connection, const Segment& segment, Instant when) {
  if (!segment.syn && segment.payload == 0) return;
  const WaitFor what = segment.syn                                ? WaitFor::connection
                       : needs_no_answer(segment, is_postgresql_) ? WaitFor::no_answer
                                                                  : WaitFor::answer;
  const auto under_way = waits_.find(connection);
  if (under_way != waits_.end()) {
    if (under_way->second.what == WaitFor::answer || what == WaitFor::no_answer) return;
    // A client that speaks has what it was waiting for.
    end(connection, "ok", {}, when);
  }
  answered_.erase(connection);
  if (what != WaitFor::no_answer) waits_[connection] = {what, when};
}

void Exchanges::server_sent(int connection, Instant when) {
  const auto last = answered_.find(connection);
  if (last != answered_.end() && when - last->second < kOneAnswer)
    waits_.try_emplace(connection, Wait{WaitFor::rest_of_answer, when});
}

void Exchanges::client_received(int connection, const Segment& segment, bool more_to_come, Instant when) {
  const auto wait = waits_.find(connection);
  // In MySQL's protocol the server speaks first, so a client is connected once it is greeted.
  if (wait == waits_.end() || (segment.payload == 0 && !(segment.syn && is_postgresql_))) return;
  const Json error =
      wait->second.what == WaitFor::rest_of_answer ? Json() : error_in(segment, is_postgresql_);
  end(connection, error.is_null() ? "ok" : "error", error, when);
  answered_[connection] = when;
  if (more_to_come) server_sent(connection, when);
}

void Exchanges::closed(int connection, std::string_view how, Instant when) {
  answered_.erase(connection);
  const auto wait = waits_.find(connection);
  if (wait == waits_.end()) return;
  // A program that closes at once, such as a check that the port is open, was not waiting.
  if (how.starts_with("client_") && when - wait->second.since < kLeastTolerance) {
    waits_.erase(wait);
  } else {
    end(connection, "error", {{"message", describe_close(how)}}, when);
  }
}

void Exchanges::finish(Instant when) {
  while (!waits_.empty()) {
    // One that has only just begun says nothing.
    if (when - waits_.begin()->second.since < kLeastTolerance) {
      waits_.erase(waits_.begin());
    } else {
      end(waits_.begin()->first, "hung", {}, when);
    }
  }
}

std::optional<Instant> Exchanges::oldest() const {
  std::optional<Instant> oldest;
  for (const auto& [connection, wait] : waits_) oldest = std::min(oldest.value_or(wait.since), wait.since);
  return oldest;
}

void Exchanges::end(int connection, std::string_view outcome, const Json& error, Instant when) {
  const Wait wait = waits_.extract(connection).mapped();
  if (wait.what == WaitFor::rest_of_answer && outcome == "ok" && when - wait.since < kLeastTolerance) return;
  recorder_.record("exchange",
                   {{"connection", connection},
                    {"for", wait.what == WaitFor::connection ? "connect" : "answer"},
                    {"waited_s", to_seconds(std::max<Duration>(when - wait.since, 0s))},
                    {"outcome", outcome},
                    {"error", error}},
                   when);
}

}  // namespace poolchaos
