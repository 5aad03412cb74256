#pragma once

#include <map>
#include <optional>

#include "harness/base/error.hpp"
#include "harness/base/json.hpp"
#include "harness/base/text.hpp"
#include "harness/base/time.hpp"

// A type lists its keys once, in a function `fields(io, value)`, which serves to write it and to read it. An
// enum lists its words in `spellings_of(value)`.
namespace poolchaos {

template <typename Value, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

class FieldWriter {
 public:
  template <typename Value>
  static Json json_of(Value& value) {
    if constexpr (std::is_same_v<Value, Duration>) {
      return to_seconds(value);
    } else if constexpr (std::is_enum_v<Value>) {
      return spellings_of(value).at(static_cast<size_t>(value));
    } else if constexpr (kIsA<Value, std::optional>) {
      return value ? json_of(*value) : Json();
    } else if constexpr (kIsA<Value, std::vector>) {
      Json list = Json::array();
      for (auto& item : value) list.push_back(json_of(item));
      return list;
    } else if constexpr (kIsA<Value, std::map>) {
      Json object = Json::object();
      for (auto& [key, item] : value) object[key] = json_of(item);
      return object;
    } else if constexpr (std::is_constructible_v<Json, Value>) {
      return value;
    } else {
      FieldWriter writer;
      fields(writer, value);
      return writer.object_;
    }
  }

  void operator()(const char* key, auto& value) { object_[key] = json_of(value); }

  /// Leaves out none, false, zero and an empty text or list.
  template <typename Value>
  void if_set(const char* key, Value& value) {
    if (Value blank{}; json_of(value) != json_of(blank)) (*this)(key, value);
  }

  /// A list whose items have a `name`, as an object that keeps their order.
  void by_name(const char* key, auto& items) {
    Json& object = object_[key] = Json::object();
    for (auto& item : items) object[item.name] = json_of(item);
  }

  /// All the members that no field before it names.
  void others(const Json& members) {
    if (members.is_object()) object_.update(members);
  }

 private:
  Json object_ = Json::object();
};

/// A field that is not there keeps its default, as in a file from a release that did not have it. Errors name
/// the keys that lead to a wrong value.
class FieldReader {
 public:
  template <typename Value>
  static void read(const Json& json, Value& value) {
    if constexpr (std::is_same_v<Value, Duration>) {
      value = from_seconds(json);
    } else if constexpr (std::is_enum_v<Value>) {
      const Names names = spellings_of(value);
      const auto found = std::ranges::find(names, json.get<std::string>());
      if (found == names.end()) throw Error("expected one of {}", join(names));
      value = static_cast<Value>(found - names.begin());
    } else if constexpr (kIsA<Value, std::optional>) {
      // Clang's optional cannot emplace() a nested type that has default member values.
      if (!json.is_null()) read(json, value.emplace(typename Value::value_type{}));
    } else if constexpr (kIsA<Value, std::vector>) {
      for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, value.emplace_back());
    } else if constexpr (kIsA<Value, std::map>) {
      for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) read(item, value[key]);
    } else if constexpr (std::is_constructible_v<Json, Value>) {
      value = value_as<Value>(json);
    } else {
      FieldReader reader(json);
      fields(reader, value);
    }
  }

  void operator()(const char* key, auto& value) {
    take(key, [&](const Json& json) { read(json, value); });
  }

  void if_set(const char* key, auto& value) { (*this)(key, value); }

  void by_name(const char* key, auto& items) {
    take(key, [&](const Json& object) {
      for (const auto& [name, item] : object.get_ref<const Json::object_t&>()) {
        read(item, items.emplace_back());
        items.back().name = name;
      }
    });
  }

  void others(Json& members) const { members = left_; }

 private:
  explicit FieldReader(Json object) : left_(std::move(object)) {
    if (!left_.is_object()) throw Error("expected an object");
  }

  void take(const char* key, const std::function<void(const Json&)>& use) {
    try {
      if (left_.contains(key)) use(left_.at(key));
    } catch (const std::exception& problem) {
      throw Error("{}: {}", key, problem.what());
    }
    left_.erase(key);
  }

  Json left_;
};

}  // namespace poolchaos
