#include "harness/project/lab_pool.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {
namespace {

constexpr const char* kLabsOwn = "the lab has a server and an account of its own";
constexpr const char* kOwnClasses = "the application's classes are not here";
constexpr const char* kWrites = "the audit's calls write";
constexpr const char* kMonitoring =
    R"(^(filters?|statviewservlet|webstatfilter|aoppatterns|wall|stat|slf4j|log4j2?|healthcheckproperties)\b)";
constexpr const char* kConnectionKeys = R"(^(datasource|connect|db|connection)?properties\b)";

/// Why a property of the database driver's cannot be carried into the lab; empty if it can.
std::string why_not_property(const std::string& name, const std::string& value) {
  if (has_match(name, "^user$|password|schema|^allowPublicKey|^gss|^serverRsa|^credentialType"))
    return kLabsOwn;
  if (has_match(name, "ssl|tls|certificate|keystore|truststore|^channelBinding"))
    return "the lab's server runs without TLS";
  if (has_match(name, R"(^druid\.stat|^config\.decrypt)")) return "it does not change timeouts";
  if (has_match(name + "=" + value, "^readOnly=|^targetServerType=.*(secondary|slave)")) return kWrites;
  return has_match(name, "factory$|interceptors$|classname$|^logger$|plugins?$") ? kOwnClasses : "";
}

/// Any other may need the application's tables, roles or time zones, and its failure would look like an
/// outage.
bool runs_in_the_lab(const std::string& statement) {
  const bool asks_if_writable =
      has_match(statement, R"(^\s*SELECT\b.*(read_only|pg_is_in_recovery))") &&
      !has_match(Pattern(R"((?i)\bFROM\s+(DUAL\b|\())").replace(statement, " "), R"(\bFROM\s)");
  return asks_if_writable ||
         has_match(
             statement,
             R"(^\s*(/\*[^*]*\*/)?\s*(SELECT\s+(\d+|'\w*'|version\(\)|now\(\))(\s+FROM\s+DUAL)?)?\s*$)") ||
         has_match(
             statement,
             R"(^\s*SET\s+(SESSION\s+|@@(SESSION\.)?)?\w*(timeout|_time|keepalives)\w*\s*(=|TO)\s*[\w'.]+\s*$)");
}

/// A statement stays in any case, since it is a round trip that can hang.
std::string for_the_lab(const std::string& sql) {
  Names kept = split(sql, ';');
  if (std::ranges::all_of(kept, runs_in_the_lab)) return sql;
  std::erase_if(kept,
                [](const std::string& each) { return !runs_in_the_lab(each) || trimmed(each).empty(); });
  return kept.empty() ? "SELECT 1" : trimmed(join(kept, ";"));
}

void leave_out(Names& list, const Property& property, const std::string& part, const std::string& reason) {
  list.push_back(fmt::format("{}: {}{}{}: {}", property.where, property.own_key(), part.empty() ? "" : ", ",
                             part, reason));
}

std::string hint_among(const std::string& name, const Names& known) {
  const auto meant = std::ranges::find(known, relaxed(name), relaxed);
  const std::string hint =
      meant != known.end() ? fmt::format("did you mean \"{}\"?", *meant) : suggest(name, known);
  return hint.ends_with('?') ? "; " + hint : "";
}

class LabPoolMaker {
 public:
  LabPoolMaker(const Configuration& configuration, const DataSource& source, const Json& held,
               const Json& names)
      : configuration_(configuration), source_(source), held_(held), names_(names) {}

  LabPool make() {
    std::ranges::sort(settings_);
    for (const std::string& prefix : source_.prefixes) {
      for (const auto& [name, property] : configuration_.below(prefix)) {
        if (is_directly_below(prefix, *property)) note_key(name, *property);
      }
    }
    for (const std::string& name : settings_) take_setting(name);
    // Connector/J prefers a property to its URL, and the other two prefer the URL.
    if (source_.connector == "mysql") take_url();
    for (const auto& [name, value] : held_.at("connection").items())
      take_property(origin_of_property(name), name, value);
    if (source_.connector != "mysql") take_url();
    return std::move(pool_);
  }

 private:
  /// And not below a longer one, or below another data source's.
  bool is_directly_below(const std::string& prefix, const Property& property) const {
    const std::string group = property.key.substr(0, property.key.find('.', prefix.size() + 1));
    const bool is_anothers =
        configuration_.find(group + ".url") != nullptr || configuration_.find(group + ".jdbc-url") != nullptr;
    return !is_anothers && std::ranges::none_of(source_.prefixes, [&](const std::string& other) {
      return other.size() > prefix.size() && relaxed(property.key).starts_with(relaxed(other) + ".");
    });
  }

  void note_key(const std::string& name, const Property& property) {
    const std::string head = relaxed(name.substr(0, name.find_first_of(".[")));
    const auto setting = std::ranges::find(settings_, head, relaxed);
    if (source_.is_unread_protection(property.key)) {
      leave_out(pool_.left_out.notable, property, "",
                "nothing shows that the application's code gives this to the pool");
    } else if (has_match(head, kConnectionKeys)) {
      connection_keys_.push_back(&property);
    } else if (has_match(head, kMonitoring)) {
      leave_out(pool_.left_out.harmless, property, "", "monitoring does not change timeouts");
    } else if (says_where_or_who(name)) {
      return;
    } else if (setting == settings_.end()) {
      leave_out(pool_.left_out.notable, property, "",
                "the pool has no such setting" + hint_among(head, settings_));
    } else if (needs_own_classes(*setting, property.value)) {
      leave_out(pool_.left_out.notable, property, "", kOwnClasses);
    } else if (property.value.empty()) {
      leave_out(pool_.left_out.harmless, property, "", "it is empty");
    } else {
      keys_[*setting] = &property;
    }
  }

  void take_setting(const std::string& name) {
    Json value = held_setting(held_.at("settings"), name, names_);
    const Property* key = keys_.contains(name) ? keys_.at(name) : nullptr;
    const bool is_default = value == held_setting(held_.at("defaults"), name, names_);
    // The pool works these out as it starts.
    if (says_where_or_who(name) ||
        (key == nullptr && (is_default || has_match(name, "name$|^loginTimeout$|^dbType|^identityToken$"))))
      return;
    const Property& place = key != nullptr ? *key : Property{.key = name, .where = configuration_.name};
    if (value.is_null() && key == nullptr) return;
    if (value.is_null())
      return leave_out(pool_.left_out.notable, place, "", "the pool does not show that it took this");
    if (has_match(name, "catalog$|schema$|^dbtype"))
      return leave_out(pool_.left_out.harmless, place, "", kLabsOwn);
    if (has_match(name, "readonly$") && value == true) {
      pool_.is_for_reading = true;
      return leave_out(pool_.left_out.harmless, place, "", kWrites);
    }
    const std::string asked = relaxed(trimmed(place.value));
    const bool is_ignored_duration =
        is_default && names_.at("settings").at(name) == "duration" && has_match(asked, "^[1-9]");
    if ((!value.is_string() || is_ignored_duration) && has_match(asked, "^([0-9]+|true|false)$") &&
        asked != relaxed(to_text(value))) {
      leave_out(pool_.left_out.notable, place, "",
                fmt::format("the pool that {} makes has {}", configuration_.framework, to_text(value)));
      if (is_default) return;
    }
    if (has_match(name, "(sqls?|query)$")) keep_what_runs(value, place);
    if (to_text(value).find("${") == std::string::npos) {
      pool_.file["settings"][name] = value;
    } else if (!has_match(name, "name$")) {
      throw Error("{}: {}: {}", place.where, place.own_key(), how_to_fill(to_text(value)));
    }
  }

  void keep_what_runs(Json& sql, const Property& place) {
    const Json given = sql;
    // Iterating over a string gives the string.
    for (Json& each : sql) {
      if (each.is_string()) each = for_the_lab(each);
    }
    if (sql != given)
      leave_out(pool_.left_out.notable, place, "",
                fmt::format("it may need the application's own database, so the lab runs {}", to_text(sql)));
  }

  Property origin_of_property(const std::string& name) const {
    const auto found = std::ranges::find_if(connection_keys_, [&](const Property* each) {
      return (each->key + "=" + each->value).find(name) != std::string::npos;
    });
    return found != connection_keys_.end() ? **found : Property{.key = name, .where = configuration_.name};
  }

  void take_hosts(const Property& key, const std::string& url) {
    static const Pattern kUrl("^jdbc:(.*?)//([^/]*)");
    // Connector/J also takes (host=a,port=1).
    static const Pattern kBracketed(R"(\([^)]*\))");
    const Match parts = kUrl.find(url);
    if (!parts) return;
    const Names scheme = split(parts[1], ':');
    const auto hosts = std::ranges::count(kBracketed.replace(parts[2], ""), ',') + 1;
    const std::string mode = scheme.size() > 1 ? replaced(scheme[1], "-", "") : "";
    // MariaDB's failover is its old name for loadbalance.
    const std::string known = mode == "failover" ? "loadbalance" : mode;
    const bool is_known = scheme.size() == 2 && contains({"replication", "loadbalance", "sequential"}, known);
    if (hosts > 1 || is_known) pool_.file["hosts"] = std::min<long long>(hosts, kMostHosts);
    if (is_known) pool_.file["hosts_mode"] = known;
    if (!is_known && !mode.empty())
      leave_out(pool_.left_out.notable, key, "", "its wrapping driver or failover mode, which the lab lacks");
  }

  void take_url() {
    const Property* key = configuration_.find(source_.url_key);
    if (key == nullptr) return;
    const std::string url = replaced(held_.value("url", key->value), "\n", "");
    take_hosts(*key, trimmed(url.substr(0, url.find('?'))));
    if (url.find('?') == std::string::npos) return;
    for (const std::string& pair : split(url.substr(url.find('?') + 1), '&')) {
      const size_t equals = pair.find('=');
      const std::string value = equals == std::string::npos ? "" : pair.substr(equals + 1);
      if (!trimmed(pair).empty())
        take_property(*key, trimmed(pair.substr(0, equals)),
                      source_.connector != "mariadb" ? url_decoded(replaced(value, "+", " ")) : value);
    }
  }

  void take_property(const Property& key, std::string name, const std::string& value) {
    const std::string part = key.key.find(name) != std::string::npos ? "" : name;
    if (!configuration_.is_a_projects && has_match(name, "^'.*'$")) {
      name = name.substr(1, name.size() - 2);
      leave_out(pool_.left_out.notable, key, "",
                "its quotes, as Spring Boot 1.5 does. Later releases pass them on, so take them out");
    }
    if (const std::string reason = why_not_property(name, value); !reason.empty()) {
      pool_.is_for_reading |= reason == kWrites && relaxed(value) != "false";
      const bool is_given = key.where != configuration_.name;
      if (is_given)
        leave_out(has_match(name, "^socketFactory$") ? pool_.left_out.notable : pool_.left_out.harmless, key,
                  part, reason);
      return;
    }
    if ((name + value).find("${") != std::string::npos)
      throw Error("{}: {}: {}", key.where, key.own_key(), how_to_fill(name + value));
    // MariaDB Connector/J alone ignores case.
    const auto same = std::ranges::find_if(
        properties_, [&](const std::string& each) { return ::strcasecmp(each.c_str(), name.c_str()) == 0; });
    if (source_.connector == "mariadb" && same != properties_.end()) name = *same;
    if (!contains(properties_, name)) {
      const bool is_harmless = has_match(name, "unicode|encoding|charset|timezone|zeroDate|prepStmt");
      return leave_out(is_harmless ? pool_.left_out.harmless : pool_.left_out.notable, key, part,
                       "the database driver has no such property" + hint_among(name, properties_));
    }
    const bool is_timeout = name == "socketTimeout" || name == "connectTimeout";
    if (is_timeout && !has_match(trimmed(value), "^[0-9]{1,9}$"))
      throw Error("{}: {}: expected a whole number with no unit for {}, but found \"{}\"", key.where,
                  key.own_key(), name, value);
    pool_.file["connection"][name] = is_timeout ? Json(std::stoll(value)) : Json(trimmed(value));
  }

  const Configuration& configuration_;
  const DataSource& source_;
  const Json& held_;
  const Json& names_;
  Names settings_ = keys_of(names_.at("settings"));
  Names properties_ = names_.at("connection");
  /// By setting, the strongest key that names it.
  std::map<std::string, const Property*> keys_;
  std::vector<const Property*> connection_keys_;
  LabPool pool_;
};

}  // namespace

Json held_setting(const Json& values, const std::string& name, const Json& names) {
  const std::string kind = names.at("settings").value(name, "");
  const Json value = values.value(
      kind == "duration" && values.contains(name + "Duration") ? name + "Duration" : name, Json());
  const bool fits = kind == "number" ? value.is_number()
                    : kind == "flag" ? value.is_boolean()
                    : kind == "list" ? value.is_array()
                                     : value.is_string();
  return fits ? value : Json();
}

LabPool to_lab_pool(const Configuration& configuration, const DataSource& source, const Json& held,
                    const Json& names) {
  return LabPoolMaker(configuration, source, held, names).make();
}

void list_stray_spring_keys(const Configuration& configuration, const std::vector<DataSource>& sources,
                            const Json& names, LeftOut& left_out) {
  const Names settings = keys_of(names.at("settings"));
  for (const auto& [name, property] : configuration.below("spring.datasource")) {
    const std::string last = name.substr(name.rfind('.') + 1);
    const auto has_it = [&, key = relaxed(property->key)](const DataSource& source) {
      return std::ranges::any_of(
          source.prefixes, [&](const std::string& prefix) { return key.starts_with(relaxed(prefix) + "."); });
    };
    if (says_where_or_who(last) || last == "primary" || std::ranges::any_of(sources, has_it)) continue;
    // Those of another data source, or of another pool.
    const bool is_setting =
        std::ranges::count(settings, relaxed(last), relaxed) > 0 && !name.starts_with("dynamic.datasource.");
    leave_out(is_setting ? left_out.notable : left_out.harmless, *property, "",
              is_setting ? fmt::format("the pool takes its settings only from {}",
                                       join(sources.front().prefixes, " and "))
                         : "it is no setting of this pool");
  }
}

}  // namespace poolchaos
