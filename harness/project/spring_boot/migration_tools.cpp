#include "harness/project/spring_boot/migration_tools.hpp"

#include <fmt/format.h>

#include <ranges>

namespace poolchaos {
namespace {

/// Where no file has the key, the environment in production may.
std::string placeholder_for(const std::string& name, const DataSource& source,
                            const Configuration& configuration) {
  for (const std::string& prefix : source.prefixes | std::views::reverse) {
    if (const Property* own = configuration.find(fmt::format("{}.{}", prefix, name)))
      return fmt::format("${{{}}}", own->key);
  }
  const Property* usual = configuration.find(source.prefix + "." + name);
  return usual != nullptr ? fmt::format("${{{}}}", usual->key)
                          : fmt::format("${{{}.{}:}}", source.prefix, name);
}

}  // namespace

std::vector<MigrationTool> spring_migration_tools(const SpringApplication& application,
                                                  const DataSource& source) {
  const Configuration& configuration = application.configuration();
  const Stage& stage = application.stage();
  std::vector<MigrationTool> tools;
  if (source.maker == DataSource::Maker::dynamic && !source.is_primary) return tools;
  for (const auto& [title, usual_folder] :
       {std::pair("Flyway", "db/migration"), {"Liquibase", "db/changelog"}}) {
    const std::string prefix =
        (application.boot_version().starts_with("1.") ? "" : "spring.") + lower_case(title);
    const bool is_there = stage.project ? contains(migration_tools_of(stage), title)
                                        : !configuration.below(prefix).empty() ||
                                              exists(stage.file.parent_path() / usual_folder);
    if (!is_there || configuration.value(prefix + ".enabled") == "false") continue;
    MigrationTool tool{title, prefix + ".url", prefix + ".user", prefix + ".password"};
    if (const Property* url = configuration.find(tool.url_key)) tool.url = url->text;
    if (const Property* user = configuration.find(tool.user_key)) tool.user = user->text;
    tool.pools_url = fmt::format("${{{}}}", source.url_key.empty() ? source.prefix + ".url" : source.url_key);
    if (!has_match(configuration.value(source.url_key), "[?&]user=|//[^/]*@")) {
      tool.pools_user = placeholder_for("username", source, configuration);
      tool.pools_password = placeholder_for("password", source, configuration);
    }
    // A test that swaps the data source for an embedded one would go on migrating the database at that URL.
    if (!stage.embedded_database.empty() && !tool.url) {
      tool.url_key.clear();
      if (has_match(application.boot_version(), R"(^(1\.|2\.[0-4]\.))"))
        tool.obstacle = "tests on an embedded database would then migrate the real one";
    }
    if (!source.is_primary) tool.obstacle = "only the application's code says which data source it migrates";
    const auto decrypts = [](const auto& each) {
      return has_match(relaxed(each.first), "publickey$|passwordcallback");
    };
    if (std::ranges::any_of(configuration.below("spring.datasource"), decrypts))
      tool.obstacle = "the pool decrypts its password";
    tools.push_back(tool);
  }
  return tools;
}

}  // namespace poolchaos
