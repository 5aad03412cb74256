#include "harness/history/recorder.hpp"

#include <fmt/format.h>

namespace poolchaos {
namespace {

/// What follows the time in the event's line. Each call makes eight events, and under emulation a further
/// tree for each would be much of its cost.
std::string text_after_time(std::string_view event, Json& fields) {
  if (fields.is_null()) fields = Json::object();
  auto& members = fields.get_ref<Json::object_t&>();
  for (auto each = members.begin(); each != members.end();)
    each = each->second.is_null() || each->first == "event" ? members.erase(each) : each + 1;
  const std::string rest = to_text(fields);
  return fmt::format(R"("event":"{}"{}{})", event, members.empty() ? "" : ",",
                     std::string_view(rest).substr(1));
}

}  // namespace

void Recorder::record(std::string_view event, Json fields, Instant when) {
  if (begun() && !on_event_) return write(text_after_time(event, fields), when);
  Json line{{"t", nullptr}, {"event", event}};
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    if (!field->is_null()) line[field.key()] = std::move(*field);
  }
  if (on_event_) on_event_(line);
  if (begun()) return write(text_after_time(event, line), when);
  if (on_early_event_) on_early_event_(line);
  held_.emplace_back(text_after_time(event, line), when);
}

void Recorder::begin(Instant zero, const Json& first) {
  zero_ = zero;
  record("start", first, held_.empty() ? zero : held_.front().second);
  for (const auto& [text, when] : std::exchange(held_, {})) write(text, when);
}

void Recorder::note_lateness(Instant due, std::string_view doing) {
  constexpr Duration kNoticeable = 5ms;
  const Instant noticed = now();
  if (noticed - due < kNoticeable) return;
  record("late", {{"by_s", to_seconds(noticed - due)}, {"doing", doing.empty() ? Json() : Json(doing)}},
         noticed);
}

void Recorder::write(std::string_view text, Instant when) {
  write_(fmt::format("{{\"t\":{:.6f},{}\n", seconds(when), text));
}

}  // namespace poolchaos
