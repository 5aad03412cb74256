#pragma once

#include <optional>
#include <vector>

#include "harness/base/text.hpp"
#include "harness/history/recorder.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/os/fd.hpp"

namespace poolchaos {

/// The router's caching DNS resolver, which knows one name and its aliases. As in a real one, an answer is
/// kept for its TTL from when it was first asked for, however the zone changes meanwhile.
class Resolver {
 public:
  /// `to` lists servers by their position in `servers`.
  Resolver(EventLoop& loop, Recorder& recorder, Names servers, std::vector<size_t> to, Duration ttl,
           Names aliases);

  /// Moves the name, until restore(). Of several faults in force, the latest decides.
  void point_to(size_t fault, std::vector<size_t> to);
  /// Fails every question, until restore(). `mode` is "timeout", "nxdomain" or "servfail".
  void fail(size_t fault, std::string mode);
  void restore(size_t fault);
  /// Whether a fault has made a question fail.
  bool has_failed_on_purpose() const { return has_failed_; }

 private:
  void answer_one();
  void refresh_cache();

  Recorder& recorder_;
  Names servers_;
  Names names_;
  bool has_failed_ = false;
  std::vector<size_t> original_;
  std::vector<std::pair<size_t, std::vector<size_t>>> moves_;
  std::vector<std::pair<size_t, std::string>> failures_;
  Duration ttl_;
  std::vector<size_t> cached_;
  std::optional<Instant> cached_until_;
  Fd socket_;
  EventLoop::Handle watch_;
};

}  // namespace poolchaos
