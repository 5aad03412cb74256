#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/base/time.hpp"

namespace poolchaos {

/// One line of a history. A history can have ten million, which is why this is no Json.
/// Accessors throw if a member that they need is missing or of another type.
class Event {
 public:
  Event();
  ~Event();

  /// Takes the place of the last line, whose texts are then gone.
  void read(std::string_view line);

  std::string_view kind() const { return kind_; }
  Duration at() const { return at_; }

  bool has(std::string_view key) const { return find(key) != nullptr; }
  /// Empty if it is absent.
  std::string_view text(std::string_view key) const;
  long long integer(std::string_view key) const;
  std::optional<int> integer_if_any(std::string_view key) const;
  Duration time(std::string_view key) const;
  std::optional<Duration> time_if_any(std::string_view key) const;
  /// False if it is absent.
  bool flag(std::string_view key) const;
  /// For the rare events that are kept whole, or have lists or objects in them.
  Json json() const { return Json::parse(line_); }

 private:
  using Value = std::variant<std::monostate, std::string_view, double, bool>;
  struct Parser;

  const Value* find(std::string_view key) const;
  double number(std::string_view key) const;

  std::unique_ptr<Parser> parser_;
  std::string_view line_;
  std::vector<std::pair<std::string_view, Value>> members_;
  std::string_view kind_;
  Duration at_{};
};

}  // namespace poolchaos
