#include "harness/history/event.hpp"

#include <simdjson.h>

#include "harness/base/error.hpp"

namespace poolchaos {

struct EventBatch::Parser : simdjson::ondemand::parser {};

EventBatch::EventBatch() : parser_(std::make_unique<Parser>()) {}
EventBatch::~EventBatch() = default;

std::span<const Event> EventBatch::read(std::string_view lines) {
  events_.clear();
  if (lines.empty()) return {};
  // The parser is quicker with one long list than with many short documents.
  list_.reserve(lines.size() + 1 + simdjson::SIMDJSON_PADDING);
  list_.assign(1, '[').append(lines);
  for (size_t start = 0, end = 0; (end = lines.find('\n', start)) != std::string::npos; start = end + 1) {
    events_.emplace_back().line_ = {&list_[start + 1], end - start};
    list_[end + 1] = ',';
  }
  list_.back() = ']';
  members_.clear();
  // So that they never move. The shortest is "":0 and a comma.
  members_.reserve(lines.size() / 5);
  try {
    read_list();
  } catch (const simdjson::simdjson_error& problem) {
    throw Error("{}", problem.what());
  }
  return events_;
}

[[gnu::flatten]] void EventBatch::read_list() {
  using simdjson::ondemand::json_type;
  simdjson::ondemand::document list = parser_->iterate(list_.data(), list_.size(), list_.capacity());
  auto event = events_.begin();
  for (simdjson::ondemand::object object : list.get_array()) {
    if (event == events_.end()) throw Error("it is more than one JSON object");
    const size_t first = members_.size();
    uint64_t key_bits = 0;
    for (simdjson::ondemand::field field : object) {
      // No key that is looked for has an escape.
      const char* raw = field.key().raw();
      size_t length = 0;
      while (raw[length] != '"') ++length;
      const std::string_view key(raw, length);
      simdjson::ondemand::value value = field.value();
      const json_type type = value.type();
      if (type == json_type::null) continue;
      Event::Member& member = members_.emplace_back();
      member.key = key.data();
      member.outline = Event::outline_of(key);
      key_bits |= Event::bit_of(member.outline);
      if (type == json_type::string) member.value.emplace<std::string_view>(value.get_string().value());
      if (type == json_type::number) member.value.emplace<double>(value.get_double().value());
      if (type == json_type::boolean) member.value.emplace<bool>(value.get_bool().value());
    }
    event->members_ = std::span(members_).subspan(first);
    event->key_bits_ = key_bits;
    event->kind_ = event->text("event");
    event->at_ = event->time("t");
    ++event;
  }
  if (event != events_.end()) throw Error("it is not a JSON object");
}

void Event::refuse(std::string_view key, const char* fault) {
  throw Error("\"{}\" {}", key, fault);
}

}  // namespace poolchaos
