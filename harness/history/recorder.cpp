#include "harness/history/recorder.hpp"

#include <fmt/format.h>

namespace poolchaos {

void Recorder::record(std::string_view event, Json fields, Instant when) {
  if (begun() && !on_event_) return write(event, fields, when);
  Json line{{"t", nullptr}, {"event", event}};
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    if (!field->is_null()) line[field.key()] = std::move(*field);
  }
  if (on_event_) on_event_(line);
  if (begun()) return write(event, line, when);
  if (on_early_event_) on_early_event_(line);
  held_.emplace_back(std::move(line), when);
}

void Recorder::begin(Instant zero, const Json& first) {
  zero_ = zero;
  record("start", first, held_.empty() ? zero : held_.front().second);
  for (auto& [event, when] : std::exchange(held_, {}))
    write(event.at("event").get<std::string>(), event, when);
}

void Recorder::note_lateness(Instant due, std::string_view doing) {
  constexpr Duration kNoticeable = 5ms;
  const Instant noticed = now();
  if (noticed - due < kNoticeable) return;
  record("late", {{"by_s", to_seconds(noticed - due)}, {"doing", doing.empty() ? Json() : Json(doing)}},
         noticed);
}

/// Each call makes eight events, and under emulation a further tree for each would be much of its cost.
void Recorder::write(std::string_view event, Json& fields, Instant when) {
  if (fields.is_null()) fields = Json::object();
  auto& members = fields.get_ref<Json::object_t&>();
  for (auto each = members.begin(); each != members.end();)
    each = each->second.is_null() || each->first == "event" ? members.erase(each) : each + 1;
  const std::string rest = to_text(fields);
  write_(fmt::format("{{\"t\":{:.6f},\"event\":\"{}\"{}{}\n", seconds(when), event,
                     members.empty() ? "" : ",", std::string_view(rest).substr(1)));
}

}  // namespace poolchaos
