#include "harness/project/data_source.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/passwords.hpp"
#include "harness/base/pattern.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {

const std::vector<JavaPool>& spring_pools() {
  static const std::vector<JavaPool> pools = [] {
    std::vector<JavaPool> found;
    for (const auto& [driver, descriptor] : descriptors().items()) {
      if (!descriptor.contains("spring")) continue;
      const Json& own = descriptor.at("spring");
      found.push_back({own.at("section"), driver, own.at("class"), own.at("connection_key"), own});
    }
    std::ranges::sort(found, {}, [](const JavaPool& pool) { return pool.descriptor.value("rank", 0); });
    return found;
  }();
  return pools;
}

const std::vector<JavaPool>& declared_pools() {
  static const std::vector<JavaPool> pools = [] {
    std::vector<JavaPool> found;
    for (const auto& [driver, descriptor] : descriptors().items()) {
      if (!descriptor.contains("declared")) continue;
      Json own = descriptor.value("spring", Json::object());
      own.erase("newer_names");
      own.update(descriptor.at("declared"));
      found.push_back({"", driver, own.at("class"), own.value("connection_key", ""), own});
    }
    return found;
  }();
  return pools;
}

bool DataSource::is_unread_protection(const std::string& key) const {
  const std::string plain = relaxed(key);
  return !named_in_code.contains(plain) && std::ranges::any_of(guessed, [&](const std::string& each) {
    return plain.starts_with(relaxed(each) + ".") &&
           has_match(
               plain.substr(relaxed(each).size() + 1),
               R"(^\w*(timeout|maxwait|test|validat|keepalive|evict|lifetime|maxage|properties|interceptors|fastfail))");
  });
}

Names spring_drivers() {
  Names drivers(spring_pools().size());
  std::ranges::transform(spring_pools(), drivers.begin(), &JavaPool::driver);
  return drivers;
}

std::string choose_connector(const Configuration& configuration, const Stage& stage,
                             const std::string& driver, const DataSourceHints& hints, DataSource& source) {
  static const Pattern kScheme("^jdbc:(?:[a-z0-9-]{1,20}:){0,2}?(mysql|mariadb|postgresql):");
  const Property* url = configuration.find(source.url_key);
  const std::string text = configuration.value(source.url_key);
  if (const Match found = kScheme.find(text)) {
    // MariaDB's driver takes MySQL's URLs too.
    const bool is_mariadbs =
        driver.find("mariadb") != std::string::npos ||
        (stage.has_library(":mariadb-java-client") && !stage.has_library(":mysql-connector"));
    return found[1] == "mysql" && is_mariadbs ? "mariadb" : found[1];
  }
  if (text.starts_with("jdbc:") && !text.starts_with("jdbc:$")) {
    throw Error(
        "{}: {}: poolchaos runs MySQL, MariaDB and PostgreSQL, and this is {}; name another with "
        "--property {}=URL{}",
        url->where, url->key, text.substr(0, text.find(':', 5)), url->key, configuration.where_else());
  }
  for (const char* connector : {"mariadb", "mysql", "postgresql"}) {
    if (driver.empty() ? hints.engine != connector : driver.find(connector) == std::string::npos) continue;
    source.notes.emplace_back(
        "the JDBC URL is not known here, so any timeouts in it are missing from this audit");
    return connector;
  }
  const bool has_placeholder = text.find("${") != std::string::npos;
  throw Error("{}: {}, or say which database it is with --engine{}",
              url != nullptr ? url->where : configuration.name,
              has_placeholder
                  ? how_to_fill(text)
                  : fmt::format("the JDBC URL is missing; give it with --property {}.url=URL", source.prefix),
              configuration.where_else());
}

bool needs_own_classes(const std::string& name, const std::string& value) {
  return has_match(name, "^filters$|class(name)?$|^exceptionsorter$|callback|threadfactory") &&
         std::ranges::none_of(spring_pools(),
                              [&](const JavaPool& pool) { return pool.owns(trimmed(value)); });
}

Json libraries_for(const DataSource& source, const std::map<std::string, std::string>& versions) {
  const Json& descriptor = descriptors().at(source.pool->driver);
  Json chosen = Json::object();
  for (const Json& part : {descriptor, descriptor.at("connectors").at(source.connector)}) {
    const Names names = part.at("libraries");
    const auto first =
        std::ranges::find_if(names, [&](const std::string& name) { return versions.contains(name); });
    if (first != names.end()) chosen[*first] = versions.at(*first);
  }
  for (const std::string& name : descriptor.value("companions", Names())) {
    if (versions.contains(name)) chosen[name] = versions.at(name);
  }
  return chosen;
}

SourceLibraries libraries_of(const DataSource& source, const Stage& stage,
                             const std::map<std::string, std::string>& pinned) {
  std::map<std::string, std::string> versions;
  for (const auto& [name, library] : stage.module.libraries) versions[name] = library.version;
  const Json& descriptor = descriptors().at(source.pool->driver);
  const auto forget = [&](const Names& names) {
    for (const std::string& name : names) versions.erase(name);
  };
  if (source.is_the_servers) forget(descriptor.at("libraries"));
  SourceLibraries found;
  for (const Json& part : {descriptor, descriptor.at("connectors").at(source.connector)}) {
    const Names names = part.at("libraries");
    if (std::ranges::none_of(names, [&](const std::string& name) { return pinned.contains(name); })) {
      if (std::ranges::any_of(names, [&](const std::string& name) { return versions.contains(name); }))
        continue;
      found.assumed[names.front()] = part.at("version");
    }
    forget(names);
    forget(part.value("companions", Names()));
  }
  found.versions = libraries_for(source, versions);
  found.versions.update(libraries_for(source, pinned));
  return found;
}

bool says_where_or_who(const std::string& name) {
  return contains({"url", "jdbcurl", "username", "user", "driverclassname", "driverclass", "type", "name",
                   "enabled"},
                  relaxed(name)) ||
         names_a_secret(name);
}

}  // namespace poolchaos
