#include "harness/experiments/spring/data_source.hpp"

#include <algorithm>
#include <regex>

#include "harness/base/error.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {
namespace {

const std::string kUsualPrefix = "spring.datasource";

/// In the order in which their keys decide, where no `type` does.
const std::vector<SpringPool>& spring_pools() {
  static const std::vector<SpringPool> pools = [] {
    std::vector<SpringPool> found;
    for (const auto& [driver, descriptor] : descriptors().items()) {
      if (!descriptor.contains("spring")) continue;
      const Json& own = descriptor.at("spring");
      found.push_back({own.at("section"), driver, own.at("package"), own.at("connection_key"), own});
    }
    std::ranges::sort(found, {}, [](const SpringPool& pool) { return pool.descriptor.value("rank", 0); });
    return found;
  }();
  return pools;
}

/// The strongest key that holds its URL.
std::string url_key_below(const Configuration& configuration, const std::string& prefix) {
  for (const char* key :
       {".hikari.jdbc-url", ".druid.url", ".tomcat.url", ".dbcp2.url", ".jdbc-url", ".url"}) {
    if (const Property* url = configuration.find(prefix + key)) return url->key;
  }
  return "";
}

Names prefixes_with_urls(const Configuration& configuration) {
  Names prefixes;
  for (const auto& [key, property] : configuration.below("")) {
    const size_t dot = key.rfind('.');
    const std::string last = relaxed(key.substr(dot + 1));
    if (dot == std::string::npos || (last != "url" && last != "jdbcurl") ||
        key.starts_with("spring.flyway") || key.starts_with("spring.liquibase"))
      continue;
    if (configuration.value_of(*property, true).starts_with("jdbc:") &&
        !contains(prefixes, key.substr(0, dot)))
      prefixes.push_back(key.substr(0, dot));
  }
  return prefixes;
}

std::string choose_prefix(const Configuration& configuration, const std::string& asked) {
  const std::string file = configuration.files.front().string();
  const Names prefixes = prefixes_with_urls(configuration);
  if (!asked.empty()) {
    if (configuration.below(asked).empty())
      throw Error("--datasource {}: {} has no such keys; {}", asked, file, suggest(asked, prefixes));
    return asked;
  }
  if (!url_key_below(configuration, kUsualPrefix).empty()) return kUsualPrefix;
  if (prefixes.size() > 1)
    throw Error("{} has several data sources; choose one with --datasource: {}", file, join(prefixes));
  if (prefixes.empty() && configuration.below(kUsualPrefix).empty()) {
    throw Error("{}: there is no data source in it{}", file,
                configuration.other_profiles.empty()
                    ? ""
                    : "; try --profile with " + join(configuration.other_profiles, " or "));
  }
  return prefixes.empty() ? kUsualPrefix : prefixes.front();
}

const SpringPool& choose_pool(const Configuration& configuration, const std::string& prefix,
                              const std::string& asked, Names& notes) {
  if (!asked.empty()) return *std::ranges::find(spring_pools(), asked, &SpringPool::driver);
  for (const std::string& owner : {prefix, kUsualPrefix}) {
    const Property* type = configuration.find(owner + ".type");
    if (type == nullptr) continue;
    const std::string name = configuration.value_of(*type);
    Names titles;
    for (const SpringPool& pool : spring_pools()) {
      if (name.starts_with(pool.package)) return pool;
      titles.push_back(descriptors().at(pool.driver).at("title"));
    }
    throw Error("{}: {}: {} is none of {}; describe it in a pool file", type->where, type->key, name,
                join(titles));
  }
  for (const SpringPool& pool : spring_pools()) {
    if (configuration.below(prefix + "." + pool.section).empty() &&
        configuration.below(kUsualPrefix + "." + pool.section).empty())
      continue;
    if (!pool.is_default()) {
      notes.push_back(
          fmt::format("no type is given, so the pool is taken to be {} by its keys; --driver says otherwise",
                      pool.driver));
    }
    return pool;
  }
  return *std::ranges::find(spring_pools(), true, &SpringPool::is_default);
}

std::string choose_connector(const Configuration& configuration, const std::string& prefix,
                             const std::string& engine, DataSource& source) {
  static const std::regex kScheme("^jdbc:(?:[a-z0-9-]{1,20}:){0,2}?(mysql|mariadb|postgresql):");
  const Property* url = configuration.find(source.url_key);
  const std::string text = url != nullptr ? trimmed(configuration.value_of(*url, true)) : "";
  if (std::smatch found; std::regex_search(text, found, kScheme)) return found[1];
  if (text.starts_with("jdbc:") && !text.starts_with("jdbc:$")) {
    throw Error("{}: {}: poolchaos runs MySQL, MariaDB and PostgreSQL, and this is {}{}", url->where,
                url->key, text.substr(0, text.find(':', 5)),
                configuration.other_profiles.empty()
                    ? ""
                    : "; try --profile with " + join(configuration.other_profiles, " or "));
  }
  const Property* driver = configuration.find(prefix + ".driver-class-name");
  for (const char* connector : {"mariadb", "mysql", "postgresql"}) {
    if (driver != nullptr ? configuration.value_of(*driver, true).find(connector) == std::string::npos
                          : engine != connector)
      continue;
    source.notes.emplace_back(
        "the JDBC URL is not known here, so any timeouts in it are missing from this audit");
    return connector;
  }
  throw Error("{}: the JDBC URL {}; {}say which database it is with --engine",
              url != nullptr ? url->where : configuration.files.front().string(),
              url != nullptr ? "has no value here" : "is missing",
              url != nullptr ? "set its variable, or " : "");
}

}  // namespace

Names spring_drivers() {
  Names drivers(spring_pools().size());
  std::ranges::transform(spring_pools(), drivers.begin(), &SpringPool::driver);
  return drivers;
}

DataSource find_data_source(const Configuration& configuration, const DataSourceHints& hints) {
  const std::string prefix = choose_prefix(configuration, hints.prefix);
  DataSource source{.url_key = url_key_below(configuration, prefix)};
  source.pool = &choose_pool(configuration, prefix, hints.driver, source.notes);
  source.connector = choose_connector(configuration, prefix, hints.engine, source);
  const std::string section = prefix + "." + source.pool->section;
  const std::string usual_section = kUsualPrefix + "." + source.pool->section;
  if (relaxed(prefix) == kUsualPrefix && configuration.find(prefix + ".jdbc-url") == nullptr) {
    source.prefixes = {section};
    return source;
  }
  // The application binds these itself, in one of the usual ways.
  if (relaxed(prefix).starts_with(usual_section + ".")) source.prefixes.push_back(usual_section);
  source.prefixes.push_back(prefix);
  for (const std::string& own : {prefix + ".configuration", section}) {
    if (!configuration.below(own).empty()) source.prefixes.push_back(own);
  }
  source.notes.push_back(fmt::format("the application's own code is taken to bind {} to the pool",
                                     join(source.prefixes, " and ")));
  return source;
}

}  // namespace poolchaos
