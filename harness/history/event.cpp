#include "harness/history/event.hpp"

#include <simdjson.h>

#include "harness/base/error.hpp"

namespace poolchaos {

struct Event::Parser : simdjson::dom::parser {
  /// With the room after the line that the parser needs.
  std::string padded;
};

Event::Event() : parser_(std::make_unique<Parser>()) {}
Event::~Event() = default;

void Event::read(std::string_view line) {
  parser_->padded.reserve(line.size() + simdjson::SIMDJSON_PADDING);
  line_ = parser_->padded.assign(line);
  simdjson::dom::object object;
  if (const auto problem = parser_->parse(parser_->padded).get(object))
    throw Error("{}", simdjson::error_message(problem));
  members_.clear();
  for (const auto [key, value] : object) {
    if (value.is_null()) continue;
    members_.emplace_back(key, value.is_string()   ? Value(value.get_string().value_unsafe())
                               : value.is_number() ? Value(value.get_double().value_unsafe())
                               : value.is_bool()   ? Value(value.get_bool().value_unsafe())
                                                   : Value());
  }
  kind_ = text("event");
  at_ = time("t");
}

const Event::Value* Event::find(std::string_view key) const {
  for (const auto& [name, value] : members_) {
    if (name == key) return &value;
  }
  return nullptr;
}

std::string_view Event::text(std::string_view key) const {
  const Value* value = find(key);
  if (value != nullptr && !std::holds_alternative<std::string_view>(*value))
    throw Error("\"{}\" is not text", key);
  return value != nullptr ? std::get<std::string_view>(*value) : "";
}

double Event::number(std::string_view key) const {
  constexpr double kBeyondAnyRun = 1e12;
  const double* value = std::get_if<double>(find(key));
  if (value == nullptr || std::abs(*value) > kBeyondAnyRun)
    throw Error("\"{}\" is missing, or is not a fit number", key);
  return *value;
}

long long Event::integer(std::string_view key) const {
  return static_cast<long long>(number(key));
}

std::optional<int> Event::integer_if_any(std::string_view key) const {
  return has(key) ? std::optional(static_cast<int>(integer(key))) : std::nullopt;
}

Duration Event::time(std::string_view key) const {
  return from_seconds(number(key));
}

std::optional<Duration> Event::time_if_any(std::string_view key) const {
  return has(key) ? std::optional(time(key)) : std::nullopt;
}

bool Event::flag(std::string_view key) const {
  const bool* value = std::get_if<bool>(find(key));
  return value != nullptr && *value;
}

}  // namespace poolchaos
