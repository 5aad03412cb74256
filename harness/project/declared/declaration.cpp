#include "harness/project/declared/declaration.hpp"

#include <algorithm>

namespace poolchaos {

const JavaPool* declared_pool(const char* key, const std::string& value) {
  const auto found = std::ranges::find_if(declared_pools(), [&](const JavaPool& pool) {
    return key == std::string("driver") ? pool.driver == value : pool.descriptor.value(key, "?") == value;
  });
  return found == declared_pools().end() ? nullptr : &*found;
}

void understand_hikari_names(Declaration& declaration) {
  if (declaration.pool == nullptr || declaration.pool->driver != "hikaricp") return;
  for (Property& setting : declaration.settings) {
    setting.spelling = setting.own_key();
    if (setting.key.starts_with("dataSource.")) setting.key.insert(setting.key.find('.'), "Properties");
    if (relaxed(setting.key) == "datasourceproperties.url") setting.key = "jdbcUrl";
    if (setting.key == "dataSourceClassName") declaration.driver = setting.value;
  }
  std::erase_if(declaration.settings, [](const Property& setting) {
    return has_match(setting.key,
                     R"(^dataSource(ClassName|Properties\.(serverName|port(Number)?|databaseName))$)");
  });
  if (declaration.by == "setters") return;
  declaration.spell = [](const std::string& name, const std::string& value) {
    return std::pair(replaced(name, "dataSourceProperties.", "dataSource."), value);
  };
}

}  // namespace poolchaos
