#include "harness/history/recorder.hpp"

namespace poolchaos {

void Recorder::record(std::string_view event, Json fields, Instant when) {
  Json line{{"t", nullptr}, {"event", event}};
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    if (!field->is_null()) line[field.key()] = std::move(*field);
  }
  if (on_event_) on_event_(line);
  if (begun()) return write(line, when);
  if (on_early_event_) on_early_event_(line);
  held_.emplace_back(std::move(line), when);
}

void Recorder::begin(Instant zero, const Json& first) {
  zero_ = zero;
  record("start", first, held_.empty() ? zero : held_.front().second);
  for (auto& [event, when] : std::exchange(held_, {})) write(event, when);
}

void Recorder::note_lateness(Instant due, std::string_view doing) {
  constexpr Duration kNoticeable = 5ms;
  const Instant noticed = now();
  if (noticed - due < kNoticeable) return;
  record("late", {{"by_s", to_seconds(noticed - due)}, {"doing", doing.empty() ? Json() : Json(doing)}},
         noticed);
}

void Recorder::write(Json& event, Instant when) {
  event["t"] = seconds(when);
  write_(to_text(event) + "\n");
}

}  // namespace poolchaos
