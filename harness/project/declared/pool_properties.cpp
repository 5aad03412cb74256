#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/project/declared/declaration.hpp"

namespace poolchaos {
namespace {

/// Druid's and DBCP's factories take the same keys.
std::string driver_of(const Path& file, const PropertyMap& keys, const PropertyFiles& files) {
  if (!files.options.hints.driver.empty()) return files.options.hints.driver;
  if (keys.contains("jdbcUrl") || keys.contains("dataSourceClassName")) return "hikaricp";
  if (keys.contains("druid.url") || has_match(file.stem(), "druid")) return "druid";
  if (has_match(file.stem(), "dbcp") || keys.contains("maxTotal")) return "dbcp2";
  return files.stage.has_library("^com.alibaba:druid$") ? "druid"
         : files.stage.has_library(":commons-dbcp2$")   ? "dbcp2"
                                                        : "";
}

}  // namespace

std::vector<Declaration> pool_properties_in(const Path& file, PropertyFiles& files) {
  if (is_xml_file(file)) return {};
  PropertyMap keys;
  for (const Property& each : files.of(file)) keys[each.key] = each;
  const bool is_prefixed = keys.contains("druid.url");
  Declaration declaration{.name = file.stem(),
                          .pool = declared_pool("driver", driver_of(file, keys, files)),
                          .by = is_prefixed ? "prefixed" : "factory"};
  if (declaration.pool == nullptr || !declaration.pool->descriptor.contains("factory")) {
    declaration.pool = nullptr;
    declaration.notes = {
        fmt::format("{}: nothing shows which pool reads it; name hikaricp, druid or dbcp2 with --driver",
                    files.place_of(file).where)};
    return {declaration};
  }
  for (auto [key, property] : keys) {
    if (is_prefixed && !key.starts_with("druid.")) continue;
    if (has_match(key, "(url|dataSourceClassName)$")) declaration.anchor = property;
    if (is_prefixed) property.key = key.substr(key.find('.') + 1);
    declaration.settings.push_back(property);
  }
  if (is_prefixed)
    declaration.spell = [](const std::string& name, const std::string& value) {
      return std::pair("druid." + name, value);
    };
  understand_hikari_names(declaration);
  return {declaration};
}

}  // namespace poolchaos
