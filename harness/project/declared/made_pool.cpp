#include "harness/project/declared/made_pool.hpp"

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/project/config_reader.hpp"

namespace poolchaos {
namespace {

Json typed(const std::string& text) {
  return has_match(text, "^([1-9][0-9]{0,17}|0|true|false)$") ? Json::parse(relaxed(text)) : Json(text);
}

/// Quarkus only copies its keys into Agroal's settings.
Json made_by_quarkus(const Declaration& declaration, const PropertyMap& settings) {
  Json held{{"connection", Json::object()}, {"settings", Json::object()}, {"defaults", Json::object()}};
  for (const auto& [name, value] : declaration.defaults) {
    if (!value.empty() && !name.starts_with(kDriverProperties)) held["settings"][name] = typed(value);
  }
  for (const auto& [name, setting] : settings) {
    if (name == "url") {
      held["url"] = setting.value;
    } else if (name.starts_with(kDriverProperties)) {
      held["connection"][name.substr(name.find('.') + 1)] = setting.value;
    } else if (declaration.defaults.contains(name) && !setting.value.empty()) {
      held["settings"][name] = typed(setting.value);
      if (held["settings"][name].is_string() && !has_match(name, "(Sql|Query)$"))
        throw Error("{}: {}: Quarkus cannot take \"{}\"", setting.where, setting.own_key(), setting.value);
    }
  }
  return held;
}

/// With a URL and a driver that reach nothing, since some factories start their pool.
Json values_for(const Declaration& declaration, const DataSource& source, const PropertyMap& settings) {
  Json values = Json::object();
  const auto spelled = [&](const std::string& name) {
    return declaration.by != "setters" && declaration.spell ? declaration.spell(name, "").first : name;
  };
  std::string url;
  for (const auto& [name, setting] : settings) {
    const size_t end = name.find_first_of(".[");
    if (has_match(name, "^(jdbc)?url$")) url = setting.value;
    if (setting.value.empty() || says_where_or_who(name.substr(end + 1)) || name == "init" ||
        needs_own_classes(name, setting.value))
      continue;
    if (end == std::string::npos || declaration.by != "setters") {
      values[spelled(name)] = setting.value;
    } else if (name[end] == '[') {
      values[name.substr(0, end)].push_back(setting.value);
    } else {
      values[name.substr(0, end)][name.substr(end + 1)] = setting.value;
    }
  }
  values[spelled(declaration.pool->descriptor.value("url_key", "url"))] =
      fmt::format("jdbc:{}://database/{}", source.connector, url.substr(std::min(url.find('?'), url.size())));
  if (declaration.by == "jndi" || declaration.by == "factory")
    values["driverClassName"] = "poolchaos.reader.NoDatabase";
  return values;
}

[[noreturn]] void explain_refusal(const Names& causes, const Declaration& declaration,
                                  const PropertyMap& settings, const Configuration& configuration) {
  const std::string all = join(causes, "\n");
  const std::string reason =
      configuration.without_secrets(Pattern(R"(^[\w.$]+: )").replace(causes.back(), ""));
  for (const auto& [name, setting] : settings) {
    if (says_where_or_who(name) ||
        (all.find("\"" + setting.value + "\"") == std::string::npos &&
         !Pattern("[ ']" + Pattern(R"(\W)").replace(name, ".") + "[ ']").is_in(all)))
      continue;
    throw Error("{}: {}: the application would not start with this: {}", setting.where, setting.own_key(),
                causes.back().starts_with("java.lang.NumberFormatException")
                    ? "expected a whole number with no unit"
                    : reason);
  }
  throw Error("{}: the pool cannot be made: {}", declaration.anchor.where, reason);
}

}  // namespace

Json make_declared_pool(const Declaration& declaration, const DataSource& source, const PropertyMap& settings,
                        const PropertyFiles& files) {
  for (const auto& [name, setting] : settings) {
    if (setting.value.find("${") != std::string::npos && !says_where_or_who(name.substr(name.find('.') + 1)))
      throw Error("{}: {}: {}, or name a file that has it with --config{}", setting.where, setting.own_key(),
                  how_to_fill(setting.value), files.configuration.where_else());
  }
  if (declaration.by == "quarkus") return made_by_quarkus(declaration, settings);
  const JavaPool& pool = *declaration.pool;
  const Json made{{"class", pool.class_name},
                  {"by", declaration.by},
                  {"factory", pool.descriptor.value(declaration.by, "")},
                  {"values", values_for(declaration, source, settings)}};
  const Libraries libraries =
      assumed_libraries({{"driver", pool.driver},
                         {"connector", source.connector},
                         {"libraries", libraries_of(source, files.stage, files.options.libraries).versions}});
  const Json answer =
      read_with_spring({{"make", Json::array({made})}}, {}, libraries, files.stage.module.folder);
  if (answer.contains("failure"))
    explain_refusal(answer.at("failure"), declaration, settings, files.configuration);
  return answer.at("made").front();
}

}  // namespace poolchaos
