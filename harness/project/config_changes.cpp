#include "harness/project/config_changes.hpp"

#include <algorithm>

#include "harness/base/pattern.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {
namespace {

std::string with_dashes(const std::string& name) {
  std::string dashed;
  for (const unsigned char each : name)
    dashed += std::isupper(each) != 0 ? fmt::format("-{:c}", std::tolower(each)) : fmt::format("{:c}", each);
  return dashed;
}

std::string as_value(const Json& value) {
  if (value.is_array()) return join(value.get<Names>(), ",");
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

/// Sets one of the "a=b" in a URL's query or a list of them.
std::string with_pair(const std::string& text, char separator, const std::string& name,
                      const std::string& value) {
  const Pattern pair(fmt::format(R"((?i)(^|[?&;]\s*){}=(\$\{{[^}}]*\}}|[^&;\s}}]*))", name));
  if (pair.is_in(text))
    return pair.replace(text, fmt::format(R"(\1{}={})", name, replaced(value, "\\", "\\\\")));
  if (separator == '&' && text.find('?') == std::string::npos) separator = '?';
  return fmt::format("{}{}{}={}", text,
                     text.empty() || text.ends_with(separator) ? "" : std::string(1, separator), name, value);
}

/// In the user's spelling, if the configuration has it.
std::string own_key(const DataSource& source, const std::string& name, const Configuration& configuration) {
  const std::string key = source.prefixes.back() + "." + name;
  return configuration.find(key) != nullptr ? configuration.find(key)->key : key;
}

class ConfigChangeList {
 public:
  ConfigChangeList(const Framework& framework, const DataSource& source, const Json& names)
      : framework_(framework), source_(source), settings_(names.at("settings")) {}

  void add_setting(const std::string& name, const Json& value) {
    if (settings_.contains(name)) wanted.push_back({&source_, ConfigChange::Kind::setting, name, value});
  }

  /// A timeout may have another name in this version, or belong in more places than one.
  void add_setting_or_timeout(const std::string& name, const Json& value) {
    for (const Layer& layer : kPoolLayers) {
      const Json own = descriptors().at(source_.pool->driver).at("settings").value(layer, Json::object());
      if (own.value("name", "") == name)
        return add_timeout(layer, value.get<long long>() * parse_duration("1" + own.value("unit", "")));
    }
    add_setting(name, value);
  }

  void add_timeout(const Layer& layer, Duration length) {
    if (layer == "statement") return add_statement_timeout(length);
    const bool has_own = add_own_timeout(layer, length);
    // A pool's own socket timeout begins only after the login, which a connect timeout covers only in pgjdbc.
    if (has_own ? layer != "socket" || source_.connector == "postgresql"
                : layer != "socket" && layer != "connect")
      return;
    add_property(layer + "Timeout", length / connector_unit());
  }

  void add_property(const std::string& name, const Json& value) {
    const bool is_in_url =
        source_.pool->connection_key.empty() ||
        framework_.configuration().value(source_.url_key).find(name + "=") != std::string::npos;
    wanted.push_back({&source_,
                      is_in_url ? ConfigChange::Kind::property_in_url : ConfigChange::Kind::property, name,
                      value});
  }

  Duration connector_unit() const { return source_.connector == "postgresql" ? 1000ms : 1ms; }

  std::vector<ConfigChange> wanted;

 private:
  std::string value_of(const std::string& setting) const {
    return framework_.configuration().value(source_.prefixes.back() + "." + setting);
  }

  /// False if this version of the pool has no setting for that layer.
  bool add_own_timeout(const Layer& layer, Duration length) {
    const Json setting = descriptors().at(source_.pool->driver).at("settings").value(layer, Json::object());
    std::string name = setting.value("name", "");
    const std::string newer = source_.pool->descriptor.value("newer_names", Json::object()).value(name, name);
    if (!settings_.contains(name) || !value_of(newer).empty()) name = newer;
    add_setting(name, in_unit_of(setting, length));
    return settings_.contains(name);
  }

  /// A framework's key is changed only where such keys already cover every statement.
  void add_statement_timeout(Duration length) {
    static const Pattern kLimit(R"(queryTimeout\s*=\s*[0-9]+)");
    const Names keys = framework_.timeouts(source_).statement_keys;
    for (const std::string& key : keys)
      wanted.push_back({&source_, ConfigChange::Kind::key, key, length / 1s});
    if (const std::string interceptors = value_of("jdbcInterceptors"); kLimit.is_in(interceptors)) {
      add_setting("jdbcInterceptors",
                  kLimit.replace(interceptors, fmt::format("queryTimeout={}", length / 1s)));
    } else if (keys.empty()) {
      add_own_timeout("statement", length);
    }
  }

  const Framework& framework_;
  const DataSource& source_;
  const Json& settings_;
};

}  // namespace

std::vector<ConfigChange> config_changes_for(const Json& patch, const Framework& framework,
                                             const DataSource& source, const Json& names) {
  ConfigChangeList list(framework, source, names);

  for (const std::string& part : keys_of(patch)) {
    for (const std::string& name : patch.at(part).is_object() ? keys_of(patch.at(part)) : Names()) {
      const Json& value = patch.at(part).at(name);
      if (value.is_null()) continue;
      if (part == "timeouts") {
        list.add_timeout(name, parse_duration(value.get<std::string>()));
      } else if (part == "settings") {
        list.add_setting_or_timeout(name, value);
      } else if (part == "connection" && name == "socketTimeout") {
        list.add_timeout("socket", value.get<long long>() * list.connector_unit());
      } else if (part == "connection") {
        list.add_property(name, value);
      }
    }
  }
  return list.wanted;
}

NewValues keys_for(const std::vector<ConfigChange>& wanted, const Configuration& configuration) {
  NewValues values;
  const auto add_pair = [&](const std::string& key, char separator, const ConfigChange& change) {
    values.emplace(key, configuration.find(key) != nullptr ? configuration.find(key)->text : "");
    values[key] = with_pair(values[key], separator, change.name, as_value(change.value));
  };
  for (const ConfigChange& change : wanted) {
    const DataSource& source = *change.source;
    const std::string value = as_value(change.value);
    const std::string properties = own_key(source, source.pool->connection_key, configuration);
    const Property* url = configuration.find(source.url_key);
    if (change.kind == ConfigChange::Kind::key) {
      values[change.name] = value;
    } else if (change.kind == ConfigChange::Kind::setting) {
      values[own_key(source, with_dashes(change.name), configuration)] = value;
    } else if (change.kind == ConfigChange::Kind::property_in_url) {
      // One that is a placeholder as a whole has another value in production.
      if (url != nullptr && url->text.starts_with("jdbc:")) add_pair(url->key, '&', change);
    } else if (!source.pool->connection_is_map() && source.maker != DataSource::Maker::dynamic) {
      add_pair(properties, ';', change);
    } else {
      const Property* bracketed = configuration.find(fmt::format("{}[{}]", properties, change.name));
      values[bracketed != nullptr ? bracketed->key : properties + "." + change.name] = value;
    }
  }
  return values;
}

}  // namespace poolchaos
