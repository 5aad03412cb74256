#include <algorithm>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/project/declared/declaration.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {
namespace {

const std::string kDataSource = "quarkus.datasource";
const std::string kFurtherProperties = "additional-jdbc-properties";

const Json& quarkus_names() {
  return descriptors().at("agroal").at("quarkus");
}

/// In the unit of the pool's setting. Quarkus takes "30", which is seconds, "30S", "2M" and "PT30S".
std::string in_pools_unit(const Property& property, const std::string& unit) {
  std::string text = relaxed(trimmed(property.value));
  if (unit.empty() || text.empty() || text.find("${") != std::string::npos) return trimmed(property.value);
  if (text.starts_with('p')) text = replaced(text.substr(1), "t", "");
  try {
    return std::to_string(
        parse_duration(std::isdigit(static_cast<unsigned char>(text.back())) != 0 ? text + "s" : text) /
        (unit == "s" ? 1000ms : 1ms));
  } catch (const Error&) {
    throw Error("{}: {}: expected a duration such as 30S, but found \"{}\"", property.where,
                property.own_key(), property.value);
  }
}

std::pair<std::string, std::string> in_quarkus_words(const std::string& name, const std::string& value) {
  if (name.starts_with(kDriverProperties)) return {kFurtherProperties + name.substr(name.find('.')), value};
  for (const auto& [key, setting] : quarkus_names().items()) {
    if (setting.at("name") != name) continue;
    if (!setting.contains("unit")) return {key, value};
    const Duration length = std::stoll(value) * (setting.at("unit") == "s" ? 1000ms : 1ms);
    return {key,
            length % 1s == 0s ? fmt::format("{}S", length / 1s) : fmt::format("PT{}S", to_seconds(length))};
  }
  return {name, value};
}

class QuarkusFiles {
 public:
  explicit QuarkusFiles(PropertyFiles& files) : files_(files) {
    read({});
    const auto named = files.look_up("quarkus.profile", keys_);
    Names profiles = !files.options.profiles.empty() ? files.options.profiles
                     : named                         ? split(files.filled(*named, keys_).value, ',')
                                                     : Names{"prod"};
    // A profile's own file stands on the application's.
    const std::string own = is_directory(files.stage.named) ? "" : files.stage.file.stem();
    if (own.starts_with("application-") && files.options.profiles.empty())
      profiles = {own.substr(own.find('-') + 1)};
    read(profiles);
    if (const auto parent = files.look_up("quarkus.config.profile.parent", keys_)) {
      profiles.insert(profiles.begin(), parent->value);
      read(profiles);
    }
    for (const std::string& profile : files.options.profiles) {
      if (!offered_.contains(profile) && profile != "prod")
        throw Error("--profile {}: {} has no such profile; {}", profile, files.configuration.name,
                    suggest(profile, {offered_.begin(), offered_.end()}));
    }
    for (const std::string& profile : profiles) offered_.erase(profile);
    files.configuration.active_profiles = profiles;
    files.configuration.other_profiles = {offered_.begin(), offered_.end()};
  }

  std::vector<Declaration> declarations() {
    static const Pattern kKey(R"(^(quarkus\.datasource(\.[^.]+)??)\.(db-kind|jdbc\..*)$)");
    std::set<std::string> prefixes;
    for (const auto& [key, property] : keys_) {
      if (const Match found = kKey.find(key); found && !contains({".reactive", ".devservices"}, found[2]))
        prefixes.insert(found[1]);
    }
    std::vector<Declaration> found;
    for (const std::string& prefix : prefixes) {
      if (value_of(prefix + ".active") != "false") found.push_back(declare(prefix));
    }
    return found;
  }

 private:
  /// Empty for the application's own file; none for a file that Quarkus does not read.
  std::optional<std::string> profile_of(const Path& file) const {
    const std::string stem = file.stem();
    const bool is_named = files_.stage.origin_of(file) == files_.stage.file;
    if (is_xml_file(file) ||
        (!is_named && !has_match(files_.stage.file.stem().string() + "-", "^(application)?-")))
      return std::nullopt;
    if (stem.starts_with("application-")) return stem.substr(stem.find('-') + 1);
    return stem == "application" || is_named ? std::optional("") : std::nullopt;
  }

  /// Later profiles count for more, but a stronger file's plain key counts for more than a weaker one's
  /// profile.
  void read(const Names& profiles) {
    std::vector<Path> files = files_.stage.files;
    std::erase_if(files, [&](const Path& file) { return !profile_of(file); });
    const auto rank = [&](const Path& file) {
      return std::ranges::find(profiles, *profile_of(file)) - profiles.begin();
    };
    std::ranges::stable_sort(files, {}, [&](const Path& file) {
      return std::tuple(file.parent_path().filename() == "config", is_yaml_file(file),
                        !profile_of(file)->empty(), rank(file));
    });
    keys_.clear();
    for (const Path& file : files) {
      const std::string profile = *profile_of(file);
      if (!profile.empty()) offered_.insert(profile);
      if (!profile.empty() && !contains(profiles, profile)) continue;
      take(files_.of(file), "");
      for (const std::string& each : profiles) take(files_.of(file), each);
    }
    for (const auto& [key, value] : files_.options.properties) keys_[key] = *files_.look_up(key, {});
  }

  void take(const std::vector<Property>& properties, const std::string& profile) {
    for (Property each : properties) {
      const size_t dot = each.key.starts_with('%') ? each.key.find('.') : std::string::npos;
      const Names own = dot == std::string::npos ? Names{""} : split(each.key.substr(1, dot - 1), ',');
      if (dot != std::string::npos) offered_.insert(own.begin(), own.end());
      each.key = replaced(each.key.substr(dot + 1), "\"", "");
      if (contains(own, profile)) keys_[each.key] = each;
    }
  }

  std::optional<Property> find(const std::string& key) {
    const auto found = files_.look_up(key, keys_);
    return found ? std::optional(files_.filled(*found, keys_)) : std::nullopt;
  }

  std::string value_of(const std::string& key) { return trimmed(find(key).value_or(Property()).value); }

  bool has_key(const std::string& name) const {
    return files_.quarkus_keys.is_null() || files_.quarkus_keys.contains(name);
  }

  void take_setting(const std::string& name, Property property, Declaration& declaration) const {
    property.spelling = property.own_key();
    if (name == "url" || name.starts_with(kFurtherProperties + ".")) {
      property.key = replaced(name, kFurtherProperties, kDriverProperties);
    } else if (quarkus_names().contains(name) && has_key(name)) {
      const Json& setting = quarkus_names().at(name);
      property.key = setting.at("name");
      property.value =
          in_pools_unit(property, name == "read-timeout" && has_match(declaration.driver, "postgresql")
                                      ? "s"
                                      : setting.value("unit", ""));
    } else {
      const bool is_harmless = has_match(name,
                                         "^(driver|transaction|enable-(metrics|recovery)|metrics|tracing|"
                                         "telemetry|extended-leak|detect-statement)");
      const std::string hint =
          suggest(name, keys_of(files_.quarkus_keys.is_null() ? quarkus_names() : files_.quarkus_keys));
      (is_harmless ? declaration.left_out.harmless : declaration.left_out.notable)
          .push_back(fmt::format(
              "{}: {}: {}", property.where, property.spelling,
              is_harmless ? "it does not change timeouts"
                          : "this Quarkus has no such key" + (hint.ends_with('?') ? "; " + hint : "")));
      return;
    }
    declaration.settings.push_back(property);
  }

  bool is_release_before(int major, int minor) const {
    const Libraries& libraries = files_.stage.module.libraries;
    const auto core = libraries.find("io.quarkus:quarkus-core");
    const Names numbers = core == libraries.end() ? Names() : split(core->second.version, '.');
    return numbers.size() > 1 &&
           std::pair(std::strtol(numbers[0].c_str(), nullptr, 10),
                     std::strtol(numbers[1].c_str(), nullptr, 10)) < std::pair<long, long>(major, minor);
  }

  /// `profile` is that of the keys beside which new ones go, as in "%prod.", or empty.
  std::vector<MigrationTool> migration_tools(const std::string& prefix, const std::string& profile) {
    std::vector<MigrationTool> tools;
    for (const std::string title : {"Flyway", "Liquibase"}) {
      const std::string own = "quarkus." + lower_case(title) + prefix.substr(kDataSource.size()) + ".";
      const auto next = keys_.lower_bound(own);
      const bool has_keys = next != keys_.end() && next->first.starts_with(own);
      const bool is_there =
          has_keys || (prefix == kDataSource && contains(migration_tools_of(files_.stage), title));
      if (!is_there || value_of(own + "enabled") == "false" || value_of(own + "active") == "false") continue;
      const bool is_flyway = title == "Flyway";
      MigrationTool tool{.title = title,
                         .url_key = is_flyway ? profile + own + "jdbc-url" : "",
                         .user_key = profile + own + "username",
                         .password_key = profile + own + "password",
                         .pools_url = fmt::format("${{{}.jdbc.url}}", prefix),
                         .pools_user = fmt::format("${{{}.username}}", prefix),
                         .pools_password = fmt::format("${{{}.password}}", prefix)};
      if (const auto url = find(own + "jdbc-url")) tool.url = url->text;
      if (const auto user = find(own + "username")) tool.user = user->text;
      if (!find(prefix + ".username") || !find(prefix + ".password"))
        tool.obstacle = "the files do not have the pool's account";
      if (is_flyway ? is_release_before(2, 16) : is_release_before(3, 10))
        tool.obstacle = "this Quarkus has none for it";
      tools.push_back(tool);
    }
    return tools;
  }

  Declaration declare(const std::string& prefix) {
    const std::string jdbc = prefix + ".jdbc.";
    Declaration declaration{.name = prefix == kDataSource ? "default" : prefix.substr(kDataSource.size() + 1),
                            .prefix = prefix + ".jdbc",
                            .pool = declared_pool("driver", "agroal"),
                            .by = "quarkus",
                            .driver = value_of(prefix + ".db-kind")};
    if (has_match(declaration.driver, "^(pg|pgsql|postgres)$") ||
        value_of(jdbc + "url").starts_with("jdbc:postgresql"))
      declaration.driver = "postgresql";
    std::set<std::string> names{"url"};
    for (const auto& [name, setting] : quarkus_names().items()) {
      names.insert(name);
      if (!has_key(name)) continue;
      const std::string usual = files_.quarkus_keys.is_null() ? "" : files_.quarkus_keys.value(name, "");
      declaration.defaults[setting.at("name")] = in_pools_unit({.value = usual}, setting.value("unit", ""));
    }
    for (const auto& [key, property] : keys_) {
      const bool is_own = key.starts_with(jdbc) || key == prefix + ".db-kind";
      if (key.starts_with(jdbc)) names.insert(key.substr(jdbc.size()));
      if (is_own && !property.file.empty() && declaration.anchor.key != jdbc + "url")
        declaration.anchor = property;
    }
    for (const std::string& name : names) {
      if (const auto property = find(jdbc + name)) take_setting(name, *property, declaration);
    }
    // With the anchor's profile, and its quotes around the name.
    const std::string& spelled = declaration.anchor.spelling;
    const std::string start =
        spelled.empty()
            ? jdbc
            : spelled.substr(0, std::min(spelled.find(".jdbc."), spelled.find(".db-kind"))) + ".jdbc.";
    declaration.spell = [start](const std::string& name, const std::string& value) {
      const auto [key, text] = in_quarkus_words(name, value);
      return std::pair(start + key, text);
    };
    declaration.migration_tools = migration_tools(prefix, start.substr(0, start.find("quarkus.")));
    const bool is_reactive = !find(jdbc + "url") && find(prefix + ".reactive.url");
    if (is_reactive || value_of(prefix + ".jdbc") == "false" ||
        (files_.stage.project && files_.quarkus_keys.is_null())) {
      declaration.pool = nullptr;
      declaration.notes = {
          fmt::format("{}: it has no JDBC pool, and poolchaos does not run Vert.x's. Run the application "
                      "itself with `poolchaos exec`",
                      prefix)};
    }
    return declaration;
  }

  PropertyFiles& files_;
  /// Without their profiles.
  PropertyMap keys_;
  std::set<std::string> offered_;
};

}  // namespace

std::vector<Declaration> quarkus_data_sources(PropertyFiles& files) {
  return QuarkusFiles(files).declarations();
}

}  // namespace poolchaos
