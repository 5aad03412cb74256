#pragma once

#include "harness/scenario/node.hpp"
#include "harness/scenario/quantity.hpp"

// The types of the keys in input files.
namespace poolchaos::types {

/// Any value but plain text may also be written as a parameter.
inline Json or_param(const Json& schema) {
  const bool takes_any_text = schema.value("type", Json()) == "string" && !schema.contains("pattern");
  return takes_any_text ? schema : Json{{"anyOf", {schema, {{"$ref", "#/definitions/param"}}}}};
}

inline Json schema_of(const Keys& keys) {
  Json schema{{"type", "object"}, {"additionalProperties", false}, {"properties", Json::object()}};
  for (const Key& key : keys) {
    Json& property = schema["properties"][key.name] = or_param(key.type.schema);
    if (!key.help.empty()) property["description"] = key.help;
    if (key.has_fallback()) property["default"] = key.fallback;
    if (key.is_required()) schema["required"].push_back(key.name);
  }
  return schema;
}

/// A type whose values stay as they are written.
inline Type checked_by(Json schema, const std::function<void(const Node&)>& check) {
  return {std::move(schema), [check](const Node& value) {
            check(value);
            return value.json();
          }};
}

/// The reader of the object that has such a key checks its value.
inline Type left_to_reader(Json schema) {
  return {std::move(schema), &Node::json};
}

inline Json definition(const std::string& name) {
  return {{"$ref", "#/definitions/" + name}};
}

inline Type integer(long long least, long long most = kLargestInteger) {
  return checked_by({{"type", "integer"}, {"minimum", least}, {"maximum", most}},
                    [=](const Node& value) { value.integer(least, most); });
}

/// `noun` says what the choices are.
inline Type choice(const Names& choices, const std::string& noun) {
  return checked_by({{"enum", choices}}, [=](const Node& value) { value.one_of(choices, noun); });
}

inline Type list_of(const Type& item, bool may_be_empty = false) {
  return checked_by({{"type", "array"}, {"items", or_param(item.schema)}, {"minItems", may_be_empty ? 0 : 1}},
                    [=](const Node& list) {
                      for (const Node& each : may_be_empty ? list.items() : list.some_items())
                        item.read(each);
                    });
}

inline Type map_of(const Type& member) {
  return checked_by({{"type", "object"}, {"additionalProperties", or_param(member.schema)}},
                    [member](const Node& map) {
                      for (const auto& each : map.members()) member.read(each.second);
                    });
}

inline Type object(const Keys& keys) {
  return {schema_of(keys), [keys](const Node& value) {
            Json read = Json::object();
            for (const auto& [name, part] : value.with(keys).members())
              read[name] = named(keys, name).type.read(part);
            return read;
          }};
}

/// The first for values of that JSON type, and the second for all others.
inline Type either(Json::value_t form, const Type& first, const Type& second) {
  return {{{"anyOf", {first.schema, second.schema}}},
          [=](const Node& value) { return (value.json().type() == form ? first : second).read(value); }};
}

inline const Type kText = checked_by({{"type", "string"}}, &Node::text);
inline const Type kName = checked_by({{"type", "string"}, {"minLength", 1}}, &Node::name);
inline const Type kTexts = either(Json::value_t::string, kText, list_of(kText, true));
inline const Type kFlag = checked_by({{"type", "boolean"}}, &Node::flag);
inline const Type kAnyObject = checked_by({{"type", "object"}}, &Node::members);
inline std::string scalar_text(const Node& value) {
  return value.json().is_number() || value.json().is_boolean() ? to_text(value.json()) : value.text();
}
/// Text, or a number or a flag that stands for its text.
inline const Type kScalar = checked_by({{"type", {"string", "number", "boolean"}}}, scalar_text);
inline const Type kHeaderValue = checked_by({{"type", "string"}}, [](const Node& value) {
  if (value.text().find_first_of("\r\n") != std::string::npos) value.fail("a header is one line");
});
inline const Type kVariables = checked_by(map_of(kScalar).schema, [](const Node& variables) {
  for (const auto& [name, value] : variables.members()) {
    if (name.empty() || name.find('=') != std::string::npos) value.fail("is not the name of a variable");
    scalar_text(value);
  }
});
/// Of those, or of none.
inline std::map<std::string, std::string> texts_by_name(const std::optional<Node>& scalars) {
  std::map<std::string, std::string> texts;
  if (!scalars) return texts;
  for (const auto& [name, value] : scalars->members()) texts[name] = scalar_text(value);
  return texts;
}
inline const Type kSysctls =
    checked_by(map_of(left_to_reader({{"type", {"integer", "string"}}})).schema, [](const Node& settings) {
      for (const auto& [name, value] : settings.members()) {
        if (!name.starts_with("net.") || name.find('/') != std::string::npos)
          value.fail("only net.* settings belong to the client's namespace");
        if (!value.json().is_number_integer()) value.text();
      }
    });
inline const Type kVersion = left_to_reader({{"const", 1}});
/// A duration; one that is not zero; and one that a driver gets.
inline const Type kTime = checked_by(definition("duration"), &Node::duration);
inline const Type kLength = checked_by(definition("duration"), &Node::positive_duration);
inline const Type kMilliseconds{definition("duration"), read_milliseconds};
inline const Type kSize =
    checked_by({{"type", "string"}, {"pattern", "^[0-9.]+ ?([kKmMgG][iI]?)?[bB]$"}}, read_size);

/// How long a name's addresses are kept.
inline const Type kCacheTime{{{"anyOf", {definition("duration"), {{"const", "forever"}}}}},
                             [](const Node& value) {
                               if (value.json() == "forever") return value.json();
                               return Json(value.duration() == 0s ? 0 : read_milliseconds(value));
                             }};

inline const Type kHangCommand =
    object({{"after", kLength, "", kRequired}, {"command", list_of(kText), "", kRequired}});

}  // namespace poolchaos::types
