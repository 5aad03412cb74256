#include "harness/project/spring_boot/source_finder.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {
namespace {

using Maker = DataSource::Maker;

const std::string kUsualPrefix = "spring.datasource";
const std::string kDynamicPrefix = "spring.datasource.dynamic";

class SourceFinder {
 public:
  SourceFinder(const SpringApplication& application, const DataSourceHints& hints)
      : application_(application), configuration_(application.configuration()), hints_(hints) {}

  std::vector<DataSource> find() {
    add_dynamic();
    if (sources_.empty() && !url_key_below(kUsualPrefix).empty()) add_usual();
    add_others();
    if (sources_.empty() && !configuration_.below(kUsualPrefix).empty()) add_usual();
    if (!sources_.empty())
      sources_.front().is_primary = sources_.size() == 1 || sources_.front().maker != Maker::code;
    if (!hints_.prefix.empty()) keep_the_hinted();
    if (sources_.empty() && !application_.stage().code.makers.empty()) {
      throw Error(
          "{}: its code makes a data source in {}, from values that the audit cannot read. Audit the "
          "service itself, with `poolchaos exec gate --app FILE -- COMMAND`, or describe the pool in a "
          "pool file{}",
          configuration_.name, join(application_.stage().code.makers), configuration_.where_else());
    }
    if (sources_.empty()) {
      throw Error("{}: there is no data source in it{}{}", configuration_.name,
                  application_.stage().has_library(":(h2|hsqldb|derby)$")
                      ? ", so it would run on an embedded database; name the real one with --property "
                        "spring.datasource.url=URL"
                      : "",
                  configuration_.where_else());
    }
    if (sources_.size() == 1) sources_.front().name = "default";
    for (DataSource& source : sources_) complete(source);
    if (std::ranges::all_of(sources_, &std::string::empty, &DataSource::connector))
      throw Error("{}", sources_.front().notes.back());
    return sources_;
  }

 private:
  bool has_project() const { return application_.stage().project.has_value(); }

  /// The strongest key that holds its URL.
  std::string url_key_below(const std::string& prefix) const {
    for (const char* key :
         {".hikari.jdbc-url", ".druid.url", ".tomcat.url", ".dbcp2.url", ".jdbc-url", ".url"}) {
      if (!configuration_.value(prefix + key).empty()) return configuration_.find(prefix + key)->key;
    }
    return "";
  }

  void add(const std::string& name, Maker maker, const std::string& prefix) {
    const bool is_taken = std::ranges::count(sources_, name, &DataSource::name) > 0;
    sources_.push_back({.name = is_taken ? prefix : name,
                        .maker = maker,
                        .prefix = prefix,
                        .url_key = url_key_below(prefix)});
  }

  void add_dynamic() {
    if (has_project() && !application_.stage().has_library(":dynamic-datasource")) return;
    for (const auto& [key, property] : configuration_.below(kDynamicPrefix + ".datasource")) {
      const std::string name = key.substr(0, key.find('.'));
      if (std::ranges::count(sources_, name, &DataSource::name) == 0)
        add(name, Maker::dynamic, fmt::format("{}.datasource.{}", kDynamicPrefix, name));
    }
    const std::string primary = configuration_.value(kDynamicPrefix + ".primary");
    std::ranges::stable_partition(sources_, [&](const DataSource& each) {
      return each.name == (primary.empty() ? "master" : primary);
    });
  }

  void add_usual() {
    const bool has_its_url = !configuration_.value(kUsualPrefix + ".url").empty() ||
                             url_key_below(kUsualPrefix).empty() ||
                             application_.stage().has_library(":druid-spring-boot");
    const bool is_own = configuration_.find(kUsualPrefix + ".jdbc-url") != nullptr ||
                        std::ranges::any_of(application_.stage().code.bound, [](const auto& each) {
                          return has_match(each.first, R"(^spring\.datasource(\.[a-z0-9]+)?$)");
                        });
    add("default",
        has_its_url && !is_own && (!has_project() || hints_.driver.empty()) ? Maker::starter : Maker::code,
        kUsualPrefix);
  }

  /// Any other key with a JDBC URL. Beside one that Spring makes, it must also be called a data source.
  void add_others() {
    const size_t springs = sources_.size();
    for (const auto& [key, property] : configuration_.below("")) {
      const std::string prefix = key.substr(0, key.rfind('.'));
      const auto is_its = [&](const DataSource& each) {
        return has_match(prefix.substr(std::min(each.prefix.size(), prefix.size())),
                         R"(^(\.(hikari|druid|tomcat|dbcp2))?$)") &&
               relaxed(prefix).starts_with(relaxed(each.prefix));
      };
      if (!property->value.starts_with("jdbc:") || !has_match(relaxed(key), R"(\.(jdbc)?url$)") ||
          has_match(
              key,
              "flyway|liquibase|quartz|^spring\\.datasource(\\.(hikari|druid|tomcat|dbcp2))?\\.[^.]*$") ||
          std::ranges::any_of(sources_, is_its) || (springs > 0 && !has_match(relaxed(prefix), "datasource")))
        continue;
      add(prefix.substr(prefix.rfind('.') + 1), Maker::code, prefix);
    }
    std::stable_partition(
        sources_.begin() + static_cast<long>(springs), sources_.end(),
        [](const DataSource& each) { return has_match(each.name, "^(master|primary|main|default|write)"); });
  }

  void keep_the_hinted() {
    Names known;
    for (const DataSource& each : sources_) known.push_back(each.prefix);
    std::erase_if(sources_, [&](const DataSource& each) {
      return each.name != hints_.prefix && relaxed(each.prefix) != relaxed(hints_.prefix);
    });
    if (!sources_.empty()) return;
    if (configuration_.below(hints_.prefix).empty())
      throw Error("--datasource {}: {} has no such keys; {}", hints_.prefix, configuration_.name,
                  suggest(hints_.prefix, known));
    add("default", Maker::code, hints_.prefix);
  }

  bool is_at_hand(const JavaPool& pool) const {
    const Names names = descriptors().at(pool.driver).at("libraries");
    return !has_project() || std::ranges::any_of(names, [&](const std::string& name) {
      return application_.stage().module.libraries.contains(name);
    });
  }

  const JavaPool* pool_by_type(const DataSource& source) const {
    for (const std::string& owner : {source.prefix, kUsualPrefix}) {
      const std::string name = configuration_.value(owner + ".type");
      if (name.empty() || (source.maker == Maker::dynamic && owner == kUsualPrefix && has_project()))
        continue;
      Names titles;
      for (const JavaPool& pool : spring_pools()) {
        if (pool.owns(name)) return &pool;
        titles.push_back(descriptors().at(pool.driver).at("title"));
      }
      const Property& type = *configuration_.find(owner + ".type");
      throw Error("{}: {}: {} is none of {}; describe it in a pool file", type.where, type.key, name,
                  join(titles));
    }
    return nullptr;
  }

  const JavaPool& choose_pool(DataSource& source) const {
    if (!hints_.driver.empty()) return *std::ranges::find(spring_pools(), hints_.driver, &JavaPool::driver);
    for (const JavaPool& pool : spring_pools()) {
      for (const auto& [prefix, bean] : application_.stage().code.bound) {
        const bool is_its =
            prefix == relaxed(source.prefix) || prefix == relaxed(source.prefix + "." + pool.section);
        if (is_its && is_at_hand(pool) && relaxed(bean).find(pool.section) != std::string::npos) return pool;
      }
    }
    if (const JavaPool* typed = pool_by_type(source)) return *typed;
    for (const JavaPool& pool : spring_pools()) {
      const auto has_keys = [&](const std::string& owner) {
        return !configuration_.below(owner + "." + pool.section).empty();
      };
      if (!is_at_hand(pool) ||
          std::ranges::none_of(Names{source.prefix, kUsualPrefix, kDynamicPrefix}, has_keys))
        continue;
      if (!pool.is_default() && (!has_project() || source.maker == Maker::code))
        source.notes.push_back(fmt::format(
            "no type is given, so the pool is taken to be {} by its keys; --driver says otherwise",
            pool.driver));
      return pool;
    }
    const JavaPool& usual = *std::ranges::find(spring_pools(), true, &JavaPool::is_default);
    const auto first =
        std::ranges::find_if(spring_pools(), [&](const JavaPool& pool) { return is_at_hand(pool); });
    if (first == spring_pools().end())
      throw Error("{}: it has none of the pools {} among its libraries", configuration_.name,
                  join(spring_drivers()));
    return is_at_hand(usual) ? usual : *first;
  }

  void complete(DataSource& source) const {
    try {
      source.pool = &choose_pool(source);
      source.connector =
          choose_connector(configuration_, application_.stage(),
                           configuration_.value(source.prefix + ".driver-class-name"), hints_, source);
    } catch (const Error& problem) {
      source.notes = {problem.what()};
      return;
    }
    note_made_as(*source.pool, source);
    if (source.maker == Maker::code) {
      source.prefixes = prefixes_in_code(source);
      source.notes.push_back(fmt::format("the application's own code is taken to bind {} to the pool",
                                         join(source.prefixes, " and ")));
    }
    // Whoever names the prefix or the pool says that the code binds it.
    if (source.prefix != hints_.prefix && hints_.driver.empty()) note_guesses(application_, source);
    // A pool's own starter, which is not among the assumed libraries, does no more than such code.
    if (source.maker == Maker::starter && !has_project() && source.pool->descriptor.contains("starter"))
      source.maker = Maker::code;
  }

  /// Those that the sources show, or else the usual ones.
  Names prefixes_in_code(const DataSource& source) const {
    const std::string section = source.prefix + "." + source.pool->section;
    const std::string usual_section = kUsualPrefix + "." + source.pool->section;
    Names prefixes;
    if (relaxed(source.prefix).starts_with(usual_section + ".")) prefixes.push_back(usual_section);
    Names own{source.prefix, source.prefix + ".configuration", section};
    const auto is_unseen = [&](const std::string& each) {
      return !application_.stage().code.bound.contains(relaxed(each));
    };
    if (!std::ranges::all_of(own, is_unseen)) {
      std::erase_if(own, is_unseen);
    } else if (source.prefix == kUsualPrefix && configuration_.find(kUsualPrefix + ".jdbc-url") == nullptr) {
      own = {section};
    } else {
      std::erase_if(own, [&](const std::string& each) { return configuration_.below(each).empty(); });
    }
    prefixes.insert(prefixes.end(), own.begin(), own.end());
    return prefixes;
  }

  const SpringApplication& application_;
  const Configuration& configuration_;
  const DataSourceHints& hints_;
  std::vector<DataSource> sources_;
};

}  // namespace

void note_guesses(const SpringApplication& application, DataSource& source) {
  const Stage& stage = application.stage();
  source.guessed.clear();
  // A starter makes no pool if the code has made one.
  const bool is_bound_by_a_starter =
      source.maker == Maker::dynamic || (source.maker == Maker::starter && !stage.code.always_makes_one);
  for (const std::string& prefix : is_bound_by_a_starter ? Names() : source.prefixes) {
    // Without a project only the file speaks, and it does so for the keys beside the URL.
    const bool is_seen = stage.project ? stage.code.names.contains(relaxed(prefix))
                                       : relaxed(prefix).starts_with(relaxed(source.prefix));
    if (!is_seen) source.guessed.push_back(prefix);
  }
  source.named_in_code = stage.code.names;
}

void note_made_as(const JavaPool& made, DataSource& source) {
  source.pool = &made;
  source.prefixes = {source.prefix + "." + made.section};
  if (source.maker == Maker::dynamic)
    source.prefixes.insert(source.prefixes.begin(), kDynamicPrefix + "." + made.section);
}

std::vector<DataSource> find_data_sources(const SpringApplication& application,
                                          const DataSourceHints& hints) {
  return SourceFinder(application, hints).find();
}

}  // namespace poolchaos
