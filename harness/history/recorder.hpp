#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/base/time.hpp"

namespace poolchaos {

/// Writes the history, one JSON line an event, with times in seconds from time zero.
/// Events from before time zero is known are held back, and come out with negative times.
class Recorder {
 public:
  explicit Recorder(std::function<void(std::string_view line)> write) : write_(std::move(write)) {}

  void record(std::string_view event, Json fields, Instant when = now());

  /// Hears of each event that comes before time zero.
  void on_early_event(std::function<void(const Json&)> listener) { on_early_event_ = std::move(listener); }

  /// Hears of every event, without its time, in place of any earlier listener.
  void on_event(std::function<void(const Json&)> listener) { on_event_ = std::move(listener); }

  /// Fixes time zero. `first` is the history's first line.
  void begin(Instant zero, const Json& first);
  bool begun() const { return zero_.has_value(); }
  Instant zero() const { return zero_.value(); }
  double seconds(Instant when) const { return to_seconds(when - zero()); }

  /// Records that the harness is late for `due`, if by enough to matter. `doing` names the scenario's action
  /// that was held up, if one was.
  void note_lateness(Instant due, std::string_view doing = "");

 private:
  void write(std::string_view text, Instant when);

  std::function<void(std::string_view)> write_;
  std::function<void(const Json&)> on_early_event_;
  std::function<void(const Json&)> on_event_;
  std::optional<Instant> zero_;
  /// As text already: a service's migrations make thousands, and the first calls wait while they are written.
  std::vector<std::pair<std::string, Instant>> held_;
};

}  // namespace poolchaos
