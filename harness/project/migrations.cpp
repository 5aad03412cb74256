#include "harness/project/migrations.hpp"

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

/// The database driver's properties that the pool adds to the URL, as "a=b", but for those that only tune it.
Names properties_for_migrations(const DataSource& source, const Configuration& configuration) {
  Names pairs;
  for (const std::string& prefix : source.prefixes) {
    for (const auto& [name, property] : configuration.below(prefix)) {
      const size_t end = std::min(name.find_first_of(".["), name.size());
      const std::string head = relaxed(name.substr(0, end));
      if (has_match(head, "^(default)?(schema|catalog)$|^(connection)?init(ial)?sqls?$"))
        throw Error("it would lose the pool's {}", property->own_key());
      if (!has_match(head, "^(datasource|connect|db|connection)properties$")) continue;
      if (end == name.size()) {
        std::ranges::copy(split(replaced(property->text, "\\", ""), ';'), std::back_inserter(pairs));
      } else {
        pairs.push_back(replaced(name.substr(end + 1), "]", "") + "=" + property->text);
      }
    }
  }
  std::erase_if(pairs, [](const std::string& pair) {
    return has_match(
        pair, R"(^\s*($|druid\.|\w*(prepStmt|cache|batched|LocalSessionState|elideSet|maintainTime)\w*=))");
  });
  for (const std::string& pair : pairs) {
    if (configuration.without_secrets(pair) != pair || has_match(pair, R"([\s&%+#]|^config\.decrypt)"))
      throw Error("its URL cannot take the pool's property {}", pair.substr(0, pair.find('=')));
  }
  return pairs;
}

std::string socket_timeout_in(const std::string& url) {
  const size_t at = url.find("socketTimeout=");
  return at == std::string::npos ? "socketTimeout=0" : url.substr(at, url.find('&', at) - at);
}

}  // namespace

Names migration_tools_of(const Stage& stage) {
  Names titles;
  if (stage.has_library(":flyway-core$")) titles.emplace_back("Flyway");
  if (stage.has_library(":liquibase-core$")) titles.emplace_back("Liquibase");
  return titles;
}

NewValues keys_for_own_connection(const MigrationTool& tool, const DataSource& source,
                                  const Configuration& configuration, const NewValues& proposed) {
  const Property* pools_url = configuration.find(source.url_key);
  const bool url_changes = pools_url != nullptr && proposed.contains(pools_url->key);
  const bool follows_url = !tool.url || *tool.url == tool.pools_url;
  if ((tool.url || tool.user) && !(follows_url && url_changes)) return {};
  if (!tool.obstacle.empty()) throw Error("{}", tool.obstacle);
  Names pairs = tool.url || tool.user ? Names() : properties_for_migrations(source, configuration);
  // Each driver takes the last of two values.
  if (url_changes) pairs.push_back(socket_timeout_in(pools_url->value));
  NewValues keys;
  if (!tool.user && !tool.url && !tool.pools_user.empty())
    keys = {{tool.user_key, tool.pools_user}, {tool.password_key, tool.pools_password}};
  if (tool.url_key.empty()) {
    if (keys.empty() || !pairs.empty()) throw Error("it cannot be given a URL of its own");
    return keys;
  }
  // Always a placeholder, so that it migrates the database that the pool uses, wherever the URL is
  // overridden.
  std::string& url = keys[tool.url_key] = tool.pools_url;
  if (pairs.empty()) return keys;
  const bool is_the_only_url =
      pools_url != nullptr && pools_url->text.starts_with("jdbc:") &&
      (configuration.other_profiles.empty() || has_match(pools_url->file.stem(), "^application-"));
  if (!is_the_only_url)
    throw Error("it needs {} in its URL, which may differ from the one here", join(pairs, " and "));
  url += (url_changes || pools_url->value.find('?') != std::string::npos ? "&" : "?") + join(pairs, "&");
  return keys;
}

}  // namespace poolchaos
