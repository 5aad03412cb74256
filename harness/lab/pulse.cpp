#include "harness/lab/pulse.hpp"

#include "harness/job/guest_contract.hpp"

namespace poolchaos {

Pulse::Pulse(EventLoop& loop, Outbox& outbox, Recorder& recorder, bool warp)
    : loop_(loop), outbox_(outbox), recorder_(recorder) {
  if (warp) {
    // Sending costs as much as a call does, and this clock takes no time over such a delay.
    outbox.delay_history(10s);
    watch_host_waits();
    tell_time();
  } else {
    beat();
  }
}

void Pulse::beat() {
  const Instant due = now() + 10ms;
  timer_ = loop_.at(due, [this, due] {
    recorder_.note_lateness(due);
    beat();
  });
}

void Pulse::tell_time() {
  outbox_.append(Outbox::kTime, fmt::format("{}\n", recorder_.seconds(now())));
  timer_ =
      loop_.after(std::clamp<Duration>((now() - recorder_.zero()) / 10, 1s, 30s), [this] { tell_time(); });
}

void Pulse::watch_host_waits() {
  host_waits_.emplace(loop_, Fd(kHostWaits), [this](std::string_view bytes) {
    lines_.feed(bytes, [this](std::string_view line) {
      if (counting_) recorder_.note_lateness(now() - Duration(std::stol(std::string(line))));
    });
  });
  host_waits_->drain();  // These are from starting up.
  counting_ = true;
}

}  // namespace poolchaos
