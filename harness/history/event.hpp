#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/base/time.hpp"
#include "harness/base/word.hpp"

namespace poolchaos {

/// One line of a history. A history can have ten million, which is why this is no Json.
/// Accessors throw if a member that they need is missing or of another type.
class Event {
 public:
  std::string_view kind() const { return kind_; }
  Duration at() const { return at_; }

  // These are inlined so that each key is a constant.
  [[gnu::always_inline]] bool is(std::string_view kind) const { return is_same_text(kind_, kind); }
  [[gnu::always_inline]] bool has(std::string_view key) const { return find(key) != nullptr; }
  /// Empty if it is absent.
  [[gnu::always_inline]] std::string_view text(std::string_view key) const {
    const Value* value = find(key);
    if (value == nullptr) return "";
    if (!std::holds_alternative<std::string_view>(*value)) refuse(key, "is not text");
    return std::get<std::string_view>(*value);
  }
  [[gnu::always_inline]] long long integer(std::string_view key) const {
    return static_cast<long long>(number(key));
  }
  [[gnu::always_inline]] std::optional<int> integer_if_any(std::string_view key) const {
    return has(key) ? std::optional(static_cast<int>(integer(key))) : std::nullopt;
  }
  [[gnu::always_inline]] Duration time(std::string_view key) const { return from_seconds(number(key)); }
  [[gnu::always_inline]] std::optional<Duration> time_if_any(std::string_view key) const {
    return has(key) ? std::optional(time(key)) : std::nullopt;
  }
  /// False if it is absent.
  [[gnu::always_inline]] bool flag(std::string_view key) const {
    const bool* value = std::get_if<bool>(find(key));
    return value != nullptr && *value;
  }
  /// For the rare events that are kept whole, or have lists or objects in them.
  Json json() const { return Json::parse(line_); }

 private:
  friend class EventBatch;
  using Value = std::variant<std::monostate, std::string_view, double, bool>;
  struct Member {
    const char* key;
    uint64_t outline;
    Value value;
  };

  /// A key's length and its two ends, which tell it from nearly every other.
  static constexpr uint64_t outline_of(std::string_view key) {
    return key.empty() ? 0
                       : key.size() << 16 | uint64_t{static_cast<uint8_t>(key.front())} << 8 |
                             static_cast<uint8_t>(key.back());
  }

  static constexpr uint64_t bit_of(uint64_t outline) {
    return uint64_t{1} << ((outline + (outline >> 7) + (outline >> 13)) % 64);
  }

  [[gnu::always_inline]] const Value* find(std::string_view key) const {
    if ((key_bits_ & bit_of(outline_of(key))) == 0) return nullptr;
    for (const Member& member : members_) {
      if (member.outline == outline_of(key) && std::memcmp(member.key, key.data(), key.size()) == 0)
        return &member.value;
    }
    return nullptr;
  }

  [[gnu::always_inline]] double number(std::string_view key) const {
    constexpr double kBeyondAnyRun = 1e12;
    const double* value = std::get_if<double>(find(key));
    if (value == nullptr || std::abs(*value) > kBeyondAnyRun)
      refuse(key, "is missing, or is not a fit number");
    return *value;
  }

  [[noreturn]] static void refuse(std::string_view key, const char* fault);

  std::string_view line_;
  std::span<const Member> members_;
  /// Each member's bit. Most keys that are asked for are absent, and this shows it at once.
  uint64_t key_bits_ = 0;
  std::string_view kind_;
  Duration at_{};
};

/// Parses many lines in one go, and owns their texts.
class EventBatch {
 public:
  EventBatch();
  ~EventBatch();

  /// Takes whole lines, each with its line break, in place of the last ones. If one is bad it throws, without
  /// saying which.
  std::span<const Event> read(std::string_view lines);

 private:
  struct Parser;

  void read_list();

  std::unique_ptr<Parser> parser_;
  std::string list_;
  std::vector<Event::Member> members_;
  std::vector<Event> events_;
};

}  // namespace poolchaos
