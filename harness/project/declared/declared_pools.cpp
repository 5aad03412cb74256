#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/project/declared/made_pool.hpp"
#include "harness/project/file_kinds.hpp"

namespace poolchaos {
namespace {

/// "max-wait" as "maxWait". What follows a dot stays as it is.
std::string in_camel_case(std::string name) {
  for (size_t at = name.find('-'); at < name.find('.') && at + 1 < name.size(); at = name.find('-'))
    name.replace(at, 2, 1, static_cast<char>(std::toupper(name[at + 1])));
  return name;
}

/// Each setting is in its configuration as the data source's prefix and the pool's own name for it.
class DeclaredPools : public Framework {
 public:
  DeclaredPools(const Stage& stage, const ApplicationOptions& options) : stage_(stage), options_(options) {
    read();
    if (declarations_.empty())
      throw Error("{}: there is no data source in it{}", configuration_.name, configuration_.where_else());
    for (const Declaration& each : declarations_) add_source(each);
    if (sources.size() == 1) sources.front().name = "default";
    if (std::ranges::all_of(sources, &std::string::empty, &DataSource::connector))
      throw Error("{}", sources.front().notes.back());
  }

  const Configuration& configuration() const override { return configuration_; }

  Names notes() const override {
    const bool is_quarkus = stage_.kind == Stage::Kind::quarkus;
    Names notes{fmt::format("read {}{}", join(configuration_.files), is_quarkus ? " as Quarkus does" : "")};
    if (!configuration_.active_profiles.empty())
      notes.back() += ", with the profile " + join(configuration_.active_profiles, " and ");
    if (!configuration_.other_profiles.empty())
      notes.push_back("--profile can also choose " + join(configuration_.other_profiles));
    notes.emplace_back(is_quarkus ? "the transaction manager's timeout covers only transactions, so the "
                                    "audit's statements run without it"
                                  : "a timeout of JdbcTemplate's, JPA's or MyBatis's own is not read, so the "
                                    "audit's statements run without it");
    return notes;
  }

  Json make_pools(const NewValues& changes) override {
    Json held = Json::object();
    for (const DataSource& source : sources) {
      if (source.connector.empty()) continue;
      const Declaration& declaration = declaration_of(source);
      PropertyMap settings;
      for (const auto& [name, property] : configuration_.below(source.prefix)) settings[name] = *property;
      for (const auto& [key, value] : changes) {
        if (key.starts_with(source.prefix + "."))
          settings[name_in(key, source)].value = with_old_values(key, value);
      }
      held[source.name] = make_declared_pool(declaration, source, settings, *files_);
    }
    return held;
  }

  FrameworkTimeouts timeouts(const DataSource& /*source*/) const override { return {}; }

  std::vector<MigrationTool> migration_tools(const DataSource& source) const override {
    std::vector<MigrationTool> tools = declaration_of(source).migration_tools;
    for (const std::string& title :
         stage_.kind == Stage::Kind::quarkus ? Names() : migration_tools_of(stage_))
      tools.push_back({.title = title, .obstacle = "the application sets it up in its own way"});
    return tools;
  }

  void list_stray_keys(const Json& /*names*/, LeftOut& left_out) const override {
    for (const Declaration& each : declarations_) {
      std::ranges::copy(each.left_out.notable, std::back_inserter(left_out.notable));
      std::ranges::copy(each.left_out.harmless, std::back_inserter(left_out.harmless));
    }
  }

  std::pair<std::string, std::string> as_text(const NewValues& values) const override {
    const Path& file = declarations_.front().anchor.file;
    NewValues keys = values;
    std::string xml;
    for (const DataSource& source : sources) {
      for (const auto& [key, value] : values) {
        if (!key.starts_with(source.prefix + ".")) continue;
        keys.erase(key);
        keys.insert(spelled(key, value, source));
        xml += fmt::format("{}{}\n", as_xml(key, value, source),
                           sources.size() > 1 ? " <!-- " + source.prefix + " -->" : "");
      }
    }
    if (is_xml_file(file)) return {xml, ".xml"};
    return {write_keys(keys, is_yaml_file(file)), is_yaml_file(file) ? ".yml" : ".properties"};
  }

  void write(const NewValues& values, const DataSource& source, Patch& patch) const override {
    const Declaration& declaration = declaration_of(source);
    const auto as_written = [](Property property) {
      property.key = property.own_key();
      return property;
    };
    NewValues added;
    for (const auto& [key, value] : values) {
      if (!key.starts_with(source.prefix + ".")) {
        added[key] = value;
      } else if (const Property* old = configuration_.find(key)) {
        patch.replace(as_written(*old), spelled(key, value, source).second);
      } else if (declaration.pattern.empty()) {
        added.insert(spelled(key, value, source));
      } else if (declaration.pattern.starts_with("p:") &&
                 name_in(key, source).find('.') != std::string::npos) {
        throw Error("{}: no attribute can hold {}", declaration.anchor.where, name_in(key, source));
      } else {
        patch.add_line(as_xml(key, value, source), declaration.anchor, declaration.lines);
      }
    }
    patch.add(added, as_written(declaration.anchor));
  }

  void read_again() override { read(); }

 private:
  static std::string name_in(const std::string& key, const DataSource& source) {
    return in_camel_case(key.substr(source.prefix.size() + 1));
  }

  const Declaration& declaration_of(const DataSource& source) const {
    return *std::ranges::find(declarations_, source.prefix, &Declaration::prefix);
  }

  std::pair<std::string, std::string> spelled(const std::string& key, const std::string& value,
                                              const DataSource& source) const {
    const auto& spell = declaration_of(source).spell;
    return spell ? spell(name_in(key, source), value) : std::pair(name_in(key, source), value);
  }

  std::string as_xml(const std::string& key, const std::string& value, const DataSource& source) const {
    return fmt::format(fmt::runtime(declaration_of(source).pattern), spelled(key, value, source).first,
                       xml_escaped(value));
  }

  /// A new text may keep the old one's placeholders, before what it adds.
  std::string with_old_values(const std::string& key, const std::string& text) const {
    const Property* old = configuration_.find(key);
    const size_t end = old != nullptr ? old->text.rfind('}') + 1 : 0;
    if (end == 0 || !text.starts_with(old->text.substr(0, end))) return text;
    return old->value.substr(0, old->value.size() - std::min(old->value.size(), old->text.size() - end)) +
           text.substr(end);
  }

  std::vector<Declaration> declarations_on_stage() {
    if (stage_.kind == Stage::Kind::quarkus) return quarkus_data_sources(*files_);
    const bool is_one_named = !stage_.file.empty() && declares_a_pool(stage_.file);
    std::vector<Path> declaring;
    std::ranges::copy_if(stage_.files, std::back_inserter(declaring), [&](const Path& file) {
      return (!is_one_named || stage_.origin_of(file) == stage_.file) && declares_a_pool(file);
    });
    std::vector<Declaration> found;
    // Beside XML that declares a pool, properties only fill its placeholders.
    for (const auto reader : {spring_beans_in, tomcat_resources_in, pool_properties_in}) {
      if (reader == pool_properties_in && !found.empty()) break;
      for (const Path& file : declaring) std::ranges::copy(reader(file, *files_), std::back_inserter(found));
    }
    return found;
  }

  void read() {
    configuration_ = {};
    configuration_.name = stage_.named;
    configuration_.framework = stage_.kind == Stage::Kind::quarkus ? "Quarkus" : "the application";
    configuration_.is_a_projects = true;
    files_.emplace(stage_, options_, configuration_);
    declarations_ = declarations_on_stage();
    std::ranges::stable_partition(declarations_, [](const Declaration& each) {
      return has_match(each.name, "^(master|primary|main|default|write|dataSource$)");
    });
    Names names;
    for (Declaration& each : declarations_) {
      if (contains(names, each.name)) each.name += fmt::format("-{}", names.size() + 1);
      names.push_back(each.name);
      each.is_primary = declarations_.size() == 1 || has_match(each.name, "^(default|dataSource)$");
      if (each.prefix.empty()) each.prefix = replaced(each.name, ".", "-");
      add_settings(each);
    }
    const std::string& wanted = options_.hints.prefix;
    if (wanted.empty()) return;
    std::erase_if(declarations_, [&](const Declaration& each) { return each.name != wanted; });
    if (declarations_.empty())
      throw Error("--datasource {}: {} has no such data source; {}", wanted, configuration_.name,
                  suggest(wanted, names));
  }

  void add_settings(const Declaration& declaration) {
    for (const auto& [key, value] : options_.properties) {
      if (declaration.by != "quarkus" && key.starts_with(declaration.prefix + "."))
        configuration_.add({key, value, value, "--property"});
    }
    for (Property setting : declaration.settings) {
      setting.spelling = setting.own_key();
      setting.key = declaration.prefix + "." + setting.key;
      configuration_.add(setting);
    }
  }

  void add_source(const Declaration& declaration) {
    DataSource source{.name = declaration.name,
                      .maker = DataSource::Maker::code,
                      .prefix = declaration.prefix,
                      .pool = declaration.pool,
                      .notes = declaration.notes,
                      .prefixes = {declaration.prefix},
                      .is_primary = declaration.is_primary,
                      .is_the_servers = declaration.is_the_servers};
    std::string driver = declaration.driver;
    for (const auto& [name, property] : configuration_.below(source.prefix)) {
      if (has_match(name, "^(jdbc)?url$")) source.url_key = property->key;
      if (has_match(name, "^driverClass(Name)?$")) driver = property->value;
    }
    try {
      if (source.pool != nullptr)
        source.connector = choose_connector(configuration_, stage_, driver, options_.hints, source);
    } catch (const Error& problem) {
      source.notes = {problem.what()};
    }
    sources.push_back(source);
  }

  const Stage& stage_;
  ApplicationOptions options_;
  Configuration configuration_;
  std::optional<PropertyFiles> files_;
  std::vector<Declaration> declarations_;
};

}  // namespace

std::unique_ptr<Framework> open_declared_pools(const Stage& stage, const ApplicationOptions& options) {
  return std::make_unique<DeclaredPools>(stage, options);
}

}  // namespace poolchaos
