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
  /// `on_unknown` hears of each question for the address of any other name.
  Resolver(EventLoop& loop, Recorder& recorder, Names servers, const std::vector<Dependency>& dependencies,
           std::function<void(const std::string& name)> on_unknown);

  /// Moves the names of their dependency to the servers at those positions, until restore(). Of several
  /// faults in force, the latest decides.
  void point_to(size_t fault, std::vector<size_t> to);
  /// Fails every question but those about the `spared` servers, until restore(). `mode` is "timeout",
  /// "nxdomain" or "servfail".
  void fail(size_t fault, std::string mode, std::vector<size_t> spared);
  void restore(size_t fault);
  /// Whether a fault has made a question fail.
  bool has_failed_on_purpose() const { return has_failed_; }

 private:
  struct Zone {
    Dependency dependency;
    std::vector<size_t> cached;
    std::optional<Instant> cached_until;
  };

  struct Failure {
    size_t fault;
    std::string mode;
    std::vector<size_t> spared;
  };

  void answer_one();
  bool has_any(const Zone& zone, const std::vector<size_t>& servers) const;
  /// Null if no dependency has that name.
  Zone* zone_of(const std::string& name);
  void refresh_cache(Zone& zone);

  Recorder& recorder_;
  Names servers_;
  std::function<void(const std::string&)> on_unknown_;
  std::vector<Zone> zones_;
  bool has_failed_ = false;

  std::vector<std::pair<size_t, std::vector<size_t>>> moves_;
  std::vector<Failure> failures_;

  Fd socket_;
  EventLoop::Handle watch_;
};

}  // namespace poolchaos
