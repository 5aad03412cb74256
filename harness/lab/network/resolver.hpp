#pragma once

#include <optional>
#include <vector>

#include "harness/base/text.hpp"
#include "harness/history/recorder.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/os/fd.hpp"
#include "harness/scenario/servers.hpp"

namespace poolchaos {

/// The router's caching DNS resolver, which knows the names of the dependencies. As in a real one, an answer
/// is kept for its TTL from when it was first asked for, however the zone changes meanwhile.
class Resolver {
 public:
  Resolver(EventLoop& loop, Recorder& recorder, Names servers, const std::vector<Dependency>& dependencies);

  /// Moves the name of the first dependency to the servers at those positions, until restore(). Of several
  /// faults in force, the latest decides.
  void point_to(size_t fault, std::vector<size_t> to);
  /// Fails every question, until restore(). `mode` is "timeout", "nxdomain" or "servfail".
  void fail(size_t fault, std::string mode);
  void restore(size_t fault);
  /// Whether a fault has made a question fail.
  bool has_failed_on_purpose() const { return has_failed_; }

 private:
  struct Zone {
    Dependency dependency;
    std::vector<size_t> cached;
    std::optional<Instant> cached_until;
  };

  void answer_one();
  /// Null if no dependency has that name.
  Zone* zone_of(const std::string& name);
  void refresh_cache(Zone& zone);

  Recorder& recorder_;
  Names servers_;
  std::vector<Zone> zones_;
  bool has_failed_ = false;

  std::vector<std::pair<size_t, std::vector<size_t>>> moves_;
  std::vector<std::pair<size_t, std::string>> failures_;

  Fd socket_;
  EventLoop::Handle watch_;
};

}  // namespace poolchaos
