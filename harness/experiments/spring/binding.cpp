#include "harness/experiments/spring/binding.hpp"

#include <event2/http.h>

#include <algorithm>
#include <regex>

#include "harness/base/error.hpp"
#include "harness/experiments/spring/property_files.hpp"

namespace poolchaos {
namespace {

constexpr const char* kLabsOwn = "the lab has a server and an account of its own";

bool matches(const std::string& name, const char* pattern) {
  return name.size() < 200 && std::regex_search(name, std::regex(pattern, std::regex::icase));
}

/// Why a setting of the pool's cannot be carried into the lab; empty if it can.
std::string why_not_setting(const std::string& name, const std::string& value, const SpringPool& pool) {
  if (matches(name, "catalog$|schema$|^dbtype")) return kLabsOwn;
  if (matches(name, "readonly$") && relaxed(value) != "false") return "the audit's calls write";
  if (matches(name, "^filters$")) return "filters do not change timeouts";
  const bool names_a_class = matches(name, "class(name)?$|^exceptionsorter$|callback|threadfactory");
  return names_a_class && !value.starts_with(pool.package) ? "the application's classes are not here" : "";
}

std::string why_not_property(const std::string& name) {
  if (matches(name, "^user$|password|schema|^allowPublicKey|^gss|^serverRsa|^credentialType"))
    return kLabsOwn;
  if (matches(name, "ssl|tls|certificate|keystore|truststore|^channelBinding"))
    return "the lab's server runs without TLS";
  if (matches(name, "^readOnly$")) return "the audit's calls write";
  return matches(name, "factory$|interceptors$|classname$|^logger$|plugins?$")
             ? "the application's classes are not here"
             : "";
}

std::string url_decoded(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> decoded(evhttp_uridecode(text.c_str(), 1, nullptr), std::free);
  return decoded.get();
}

class Binder {
 public:
  Binder(const Configuration& configuration, const DataSource& source, const Json& names)
      : configuration_(configuration),
        source_(source),
        types_(names.at("settings")),
        properties_(names.at("connection")) {
    for (const auto& each : types_.items()) settings_.push_back(each.key());
  }

  BoundPool bind() {
    if (source_.pool->descriptor.contains("defaults") &&
        relaxed(source_.prefixes.front()) == "spring.datasource." + source_.pool->section)
      bound_.file["settings"] = source_.pool->descriptor.at("defaults").at(source_.connector);
    // Connector/J prefers a property to its URL, and the other two prefer the URL.
    if (source_.connector == "mysql") bind_url();
    for (const std::string& prefix : source_.prefixes) {
      for (const auto& [name, property] : configuration_.below(prefix)) {
        if (owner_of(*property) == prefix) bind_key(name, *property);
      }
    }
    if (source_.connector != "mysql") bind_url();
    bind_timeouts();
    list_the_rest();
    return std::move(bound_);
  }

 private:
  /// The longest of the prefixes that it is below, or none.
  std::string owner_of(const Property& property) const {
    std::string owner;
    for (const std::string& prefix : source_.prefixes) {
      if (relaxed(property.key).starts_with(relaxed(prefix) + ".")) owner = prefix;
    }
    return owner;
  }

  void ignore(const Property& property, const std::string& part, const std::string& reason) {
    bound_.ignored.push_back(
        fmt::format("{}: {}{}{}: {}", property.where, property.key, part.empty() ? "" : ", ", part, reason));
  }

  static bool says_where_or_who(const std::string& name) {
    return contains({"url", "jdbcurl", "username", "user", "password", "driverclassname", "type", "name"},
                    relaxed(name));
  }

  void bind_key(const std::string& name, const Property& property) {
    const size_t end = name.find_first_of(".[");
    const std::string head = relaxed(name.substr(0, end));
    if (says_where_or_who(name)) return;
    if (contains({"datasourceproperties", "connectproperties", "dbproperties", "connectionproperties"},
                 head)) {
      if (end == std::string::npos) return bind_pairs(property, configuration_.value_of(property, true), ';');
      return bind_property(property, replaced(replaced(name.substr(end + 1), "[", ""), "]", ""),
                           configuration_.value_of(property, true));
    }
    const auto setting = std::ranges::find(settings_, head, relaxed);
    if (setting == settings_.end() || (end != std::string::npos && types_.at(*setting) != "list")) {
      const std::string hint = end == std::string::npos ? suggest(head, settings_) : "";
      return ignore(property, "", "the pool has no such setting" + (hint.ends_with('?') ? "; " + hint : ""));
    }
    if (const std::string reason =
            why_not_setting(*setting, trimmed(configuration_.value_of(property, true)), *source_.pool);
        !reason.empty())
      return ignore(property, "", reason);
    if (matches(*setting, "password|secret")) return;
    const std::string type = types_.at(*setting);
    const std::string key = property.key.substr(0, property.key.find('['));
    if (type != "list" && property.value.empty()) return ignore(property, "", "it is empty");
    const std::string value = configuration_.value_of(property, type == "text" && matches(*setting, "name$"));
    bound_.file["settings"][*setting] = type != "list"        ? typed_value(property, value, type)
                                        : key == property.key ? Json(split(value, ','))
                                                              : Json(configuration_.list(key));
    bound_.keys["settings." + *setting] = key;
  }

  void bind_url() {
    const Property* url = configuration_.find(source_.url_key);
    if (url == nullptr) return;
    const std::string text = trimmed(configuration_.value_of(*url, true));
    const std::string place = text.substr(0, text.find('?'));
    if (place.starts_with("jdbc:") && (place.find(',') != std::string::npos ||
                                       !place.starts_with(fmt::format("jdbc:{}://", source_.connector))))
      ignore(*url, "",
             "its further hosts, failover mode or wrapping driver; the lab has one name for the database");
    if (place.size() < text.size()) bind_pairs(*url, replaced(text.substr(place.size() + 1), "\n", ""), '&');
  }

  void bind_pairs(const Property& property, const std::string& text, char separator) {
    for (const std::string& pair : split(text, separator)) {
      const size_t equals = pair.find('=');
      const std::string value = equals == std::string::npos ? "" : pair.substr(equals + 1);
      if (trimmed(pair).empty()) continue;
      bind_property(property, trimmed(pair.substr(0, equals)),
                    separator == '&' && source_.connector != "mariadb" ? url_decoded(value) : value);
    }
  }

  void bind_property(const Property& property, std::string name, const std::string& value) {
    const std::string part = property.key.ends_with(name) ? "" : name;
    if (const std::string reason = why_not_property(name); !reason.empty())
      return ignore(property, part, reason);
    // MariaDB Connector/J alone ignores case.
    const auto same = std::ranges::find_if(
        properties_, [&](const std::string& each) { return ::strcasecmp(each.c_str(), name.c_str()) == 0; });
    if (source_.connector == "mariadb" && same != properties_.end()) name = *same;
    if (value.find("${") != std::string::npos || name.find("${") != std::string::npos) {
      throw Error("{}: {}: {} has a placeholder with no value and no default; set it in the environment",
                  property.where, property.key, name);
    }
    if (!contains(properties_, name)) {
      const auto meant = std::ranges::find(properties_, relaxed(name), relaxed);
      const std::string hint = meant != properties_.end() ? fmt::format("did you mean \"{}\"?", *meant)
                                                          : suggest(name, properties_);
      return ignore(property, part,
                    "the database driver has no such property" + (hint.ends_with('?') ? "; " + hint : ""));
    }
    const bool is_timeout = name == "socketTimeout" || name == "connectTimeout";
    bound_.file["connection"][name] =
        is_timeout ? typed_value(property, value, "number") : Json(trimmed(value));
    bound_.keys["connection." + name] = property.key;
  }

  void bind_timeout(const char* layer, const std::string& key, Duration unit) {
    const Property* property = configuration_.find(key);
    if (property == nullptr || property->value.empty()) return;
    // JDBC takes whole seconds.
    const long long seconds =
        (spring_duration(*property, configuration_.value_of(*property), unit) + (unit < 1s ? 500ms : 0ms)) /
        1s;
    if (seconds <= 0) return;
    const std::string place = fmt::format("timeouts.{}", layer);
    if (bound_.keys.contains(place))
      return ignore(*property, "", fmt::format("the audit's statements go by {}", bound_.keys.at(place)));
    bound_.file["timeouts"][layer] = fmt::format("{}s", seconds);
    bound_.keys[place] = property->key;
  }

  void bind_timeouts() {
    bind_timeout("transaction", "spring.transaction.default-timeout", 1s);
    for (const auto& [setting, key] : std::map(bound_.keys)) {
      if (setting == "settings.queryTimeout" || setting == "settings.defaultQueryTimeout" ||
          (setting == "settings.jdbcInterceptors" &&
           to_text(bound_.file["settings"]["jdbcInterceptors"]).find("QueryTimeout") != std::string::npos))
        bound_.keys["timeouts.statement"] = key;
    }
    for (const StatementKey& each : statement_keys()) bind_timeout("statement", each.key, each.unit);
  }

  void list_the_rest() {
    for (const auto& [name, property] : configuration_.below("spring.datasource")) {
      if (!owner_of(*property).empty() || says_where_or_who(name.substr(name.rfind('.') + 1))) continue;
      const bool is_setting = std::ranges::find(settings_, relaxed(name), relaxed) != settings_.end();
      ignore(*property, "",
             is_setting
                 ? fmt::format("Spring Boot takes the pool's settings only from {}", source_.prefixes.back())
                 : "it is no setting of this pool");
    }
    for (const char* key : {"spring.config.import", "spring.config.import[0]"}) {
      if (const Property* import = configuration_.find(key)) ignore(*import, "", "imports are not followed");
    }
  }

  const Configuration& configuration_;
  const DataSource& source_;
  Json types_;
  Names settings_;
  Names properties_;
  BoundPool bound_;
};

}  // namespace

BoundPool bind_pool(const Configuration& configuration, const DataSource& source, const Json& names) {
  return Binder(configuration, source, names).bind();
}

const std::vector<StatementKey>& statement_keys() {
  static const std::vector<StatementKey> keys{
      {"mybatis-plus", "mybatis-plus.configuration.default-statement-timeout", 1s},
      {"mybatis", "mybatis.configuration.default-statement-timeout", 1s},
      {"spring.jpa", "spring.jpa.properties.jakarta.persistence.query.timeout", 1ms},
      {"spring.jpa", "spring.jpa.properties.javax.persistence.query.timeout", 1ms},
      {"spring.jdbc", "spring.jdbc.template.query-timeout", 1s}};
  return keys;
}

}  // namespace poolchaos
