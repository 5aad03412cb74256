#include "harness/project/spring_boot/made_pools.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/project/config_reader.hpp"

namespace poolchaos {
namespace {

using Maker = DataSource::Maker;

class PoolRequest {
 public:
  PoolRequest(const SpringApplication& application, const NewValues& changes)
      : application_(application), configuration_(application.configuration()) {
    json["set"] = changes;
    json["configurations"] = {"ConfigurationPropertiesAutoConfiguration"};
    for (const JavaPool& pool : spring_pools()) json["classes"].push_back(pool.class_name);
    leave_out_what_cannot_be_made("spring.datasource");
  }

  void add(const DataSource& source) {
    leave_out_what_cannot_be_made(source.prefix);
    leave_out_guesses(source);
    give_a_plain_url(source);
    if (source.maker == Maker::code) {
      json["bind"][source.name] = {{"class", source.pool->class_name}, {"prefixes", source.prefixes}};
      return;
    }
    if (!application_.stage().project) json["set"][source.prefix + ".type"] = source.pool->class_name;
    if (source.maker == Maker::dynamic) {
      json["configurations"].push_back("DynamicDataSourceAutoConfiguration");
      json["set"].emplace("spring.datasource.dynamic.primary", key_name(source));
      return;
    }
    json["configurations"].push_back("DataSourceAutoConfiguration");
    for (const JavaPool& pool : spring_pools())
      json["configurations"].push_back(pool.descriptor.value("starter", ""));
  }

  /// dynamic-datasource would make them too.
  void leave_out_all_but(const std::vector<DataSource>& sources) {
    for (const auto& [key, property] : configuration_.below("spring.datasource.dynamic.datasource")) {
      const auto has_it = [&](const DataSource& each) {
        return !each.connector.empty() && key.starts_with(key_name(each) + ".");
      };
      if (std::ranges::none_of(sources, has_it)) json["without"].push_back(property->key);
    }
  }

  /// Under which Spring's answer has it.
  static std::string key_name(const DataSource& source) {
    return source.maker == Maker::dynamic   ? source.prefix.substr(source.prefix.rfind('.') + 1)
           : source.maker == Maker::starter ? "default"
                                            : source.name;
  }

  Json json = Json::object();

 private:
  void leave_out_what_cannot_be_made(const std::string& prefix) {
    for (const auto& [key, property] : configuration_.below(prefix)) {
      const std::string name = relaxed(key.substr(key.rfind('.') + 1));
      // Druid would decrypt a password with its key, and either may be missing here.
      if (property->value.empty() || needs_own_classes(name, property->value) ||
          has_match(relaxed(key),
                    R"((^|\.)(filter\.|aoppatterns|publickey$|driverclassname$|jndiname$|init\.))"))
        json["without"].push_back(property->key);
    }
  }

  /// A proposed key that no code would read must not seem to work either.
  void leave_out_guesses(const DataSource& source) {
    Names keys = keys_of(json["set"]);
    for (const auto& [key, property] : configuration_.below("")) keys.push_back(property->key);
    for (const std::string& key : keys) {
      if (source.is_unread_protection(key)) json["without"].push_back(key);
    }
  }

  /// Spring Boot and Druid tell the driver from the URL.
  void give_a_plain_url(const DataSource& source) {
    const std::string key = source.url_key.empty() ? source.prefix + ".url" : source.url_key;
    const std::string url = json["set"].value(key, configuration_.value(key));
    const std::string scheme = fmt::format("jdbc:{}:", source.connector);
    if (!url.starts_with(scheme))
      json["set"][key] = scheme + "//database/" + url.substr(std::min(url.find('?'), url.size()));
  }

  const SpringApplication& application_;
  const Configuration& configuration_;
};

}  // namespace

Json make_pools(const SpringApplication& application, std::vector<DataSource>& sources,
                const std::map<std::string, std::string>& pinned, const NewValues& changes) {
  PoolRequest request(application, changes);
  request.leave_out_all_but(sources);
  Libraries assumed;
  for (const DataSource& source : sources) {
    if (source.connector.empty()) continue;
    request.add(source);
    if (application.stage().project) continue;
    assumed.merge(assumed_libraries({{"driver", source.pool->driver},
                                     {"connector", source.connector},
                                     {"libraries", libraries_for(source, pinned)}}));
  }
  const Json made = application.make_pools(request.json, assumed);
  Json held = Json::object();
  for (DataSource& source : sources) {
    if (source.connector.empty()) continue;
    const std::string name = PoolRequest::key_name(source);
    const auto excludes = [](const auto& each) {
      return has_match(each.second->value, "DataSourceAutoConfigur");
    };
    if (!made.contains(name) && source.maker == Maker::starter &&
        std::ranges::any_of(application.configuration().below("spring.autoconfigure"), excludes)) {
      source.maker = Maker::code;
      source.notes.push_back(
          fmt::format("Spring Boot is told to make no data source, so the application's own code is taken to "
                      "bind {} to the pool",
                      source.prefixes.back()));
      note_guesses(application, source);
      return make_pools(application, sources, pinned, changes);
    }
    const std::string type = made.value(name, Json::object()).value("class", "nothing");
    const auto pool = std::ranges::find(spring_pools(), type, &JavaPool::class_name);
    if (pool == spring_pools().end())
      throw Error("{}: for {}, Spring Boot makes {}; describe that in a pool file",
                  application.configuration().name, source.prefix, type);
    if (source.maker != Maker::code && source.pool != &*pool) {
      note_made_as(*pool, source);
      note_guesses(application, source);
      if (!source.guessed.empty()) return make_pools(application, sources, pinned, changes);
    }
    held[source.name] = made.at(name);
  }
  return held;
}

}  // namespace poolchaos
