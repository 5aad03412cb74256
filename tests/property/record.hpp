#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>

// The oracle is written from the docs. It is worth something only while it shares no code with the harness.
namespace poolchaos::property {

using nlohmann::json;
using Events = std::vector<json>;

/// Times are in seconds from time zero.
inline constexpr double kNever = 1e9;

/// Of a duration in "ms" or "s" under that key.
double seconds(const json& object, const char* key, double otherwise = 0);
/// Null if there is none.
json member(const json& object, const char* key);
bool among(const json& value, const std::vector<json>& choices);
bool is_read_only_error(const json& error);

template <typename Range, typename Test>
bool any(const Range& range, Test test) {
  return std::any_of(range.begin(), range.end(), test);
}

struct Operation {
  json request;
  /// Null if it was still under way at the end of the workload.
  json reply;
  double start = 0;
  double end = 0;
  int attempt = 1;
  /// Its `phase` and `timeout` events.
  Events notices;

  bool is(const char* op) const { return request.at("op") == op; }
  json step() const { return member(request, "step"); }
  json error() const { return member(reply, "error"); }
  /// The one that it used or got, or else the last that it tried; null if there is none.
  json connection() const;
  bool succeeded() const { return !reply.is_null() && error().is_null(); }
};

struct Call {
  int number = 0;
  std::string workload;
  /// "ok", "error", or "hung" for any that was still under way.
  std::string outcome = "hung";
  double start = 0;
  double end = 0;
  int attempts = 1;
  std::vector<Operation> operations;

  double length() const { return end - start; }
  bool finished() const { return outcome != "hung"; }
  /// What the caller got: the first error of the last attempt, or null.
  json error() const;
};

/// What a run left in its folder.
struct Record {
  explicit Record(const std::filesystem::path& folder);

  /// The events that have all of these members, within those times.
  Events find(const json& like, double from = -kNever, double until = kNever) const;
  bool has(const json& like, double from = -kNever, double until = kNever) const {
    return !find(like, from, until).empty();
  }
  /// Of the first such event, or kNever.
  double time_of(const json& like) const;
  double installed(size_t fault) const { return time_of({{"event", "fault_installed"}, {"fault", fault}}); }
  double healed(size_t fault) const { return time_of({{"event", "fault_healed"}, {"fault", fault}}); }
  double closed(const json& connection) const {
    return time_of({{"event", "connection_closed"}, {"connection", connection}});
  }
  json server_of(const json& connection) const;
  /// The events in which a fault dropped, reset, held or forgot something of a connection, or of any if it is
  /// null.
  Events hindrances(const json& connection, double from, double until) const;
  /// How long the harness stalled between those times.
  double stalled(double from, double until) const;
  /// The pool's timeout for a layer, or kNever.
  double timeout(const std::string& layer) const;

  json scenario;
  json pool;
  json faults;
  json result;
  Events events;
  std::vector<Call> calls;
  /// When the workload ended.
  double end = 0;

 private:
  std::map<json, Events> by_kind_;
};

}  // namespace poolchaos::property
