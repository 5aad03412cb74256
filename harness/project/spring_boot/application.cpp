#include "harness/project/spring_boot/application.hpp"

#include <algorithm>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/project/config_reader.hpp"
#include "harness/project/spring_boot/access_paths.hpp"

namespace poolchaos {
namespace {

/// Under the names of every release.
const Json kNothingElseStarts{{"spring.main.web-application-type", "none"},
                              {"spring.main.web-environment", "false"},
                              {"spring.main.banner-mode", "off"},
                              {"spring.main.log-startup-info", "false"},
                              {"spring.config.on-not-found", "ignore"},
                              {"spring.datasource.initialize", "false"},
                              {"spring.datasource.initialization-mode", "never"},
                              {"logging.config", ""},
                              {"context.initializer.classes", ""},
                              {"context.listener.classes", ""}};

/// The environment alone may give these.
Names keys_to_look_up() {
  Names keys = timeout_keys();
  for (const char* name : {"url", "type", "driver-class-name", "password"})
    keys.push_back(fmt::format("spring.datasource.{}", name));
  return keys;
}

/// The names in the files' own names, and in their documents' conditions.
std::set<std::string> profiles_on_offer(const std::vector<Path>& files, const std::string& stem) {
  static const Pattern kCondition(R"(^[\w. ]{0,40}(?:on-?[pP]rofile|profiles) {0,9}[:=]([^#]{1,200}))");
  static const Pattern kName(R"([\w.-]+)");
  std::set<std::string> offered;
  for (const Path& file : files) {
    const std::string name = is_spring_file(file) ? file.stem() : "";
    if (name.starts_with(stem + "-")) offered.insert(name.substr(stem.size() + 1));
    for (const std::string& line :
         name == stem || name == "bootstrap" ? split(read_file(file), '\n') : Names()) {
      const Match condition = kCondition.find(line);
      for (const Match& word : kName.find_all(condition ? condition[1] : "")) offered.insert(word[0]);
    }
  }
  return offered;
}

}  // namespace

SpringApplication::SpringApplication(const Stage& stage, const ApplicationOptions& options)
    : stage_(stage), options_(options) {
  configuration_.name = stage.named;
  if (!stage_.project) framework_ = assumed_libraries();
  const std::string stem = stage_.file.stem();
  const bool has_base = std::ranges::count(stage_.files, "application", &Path::stem) > 0;
  // A profile's own file stands on the application's.
  if (stem.starts_with("application-") && (has_base || stage_.project) && !is_directory(stage.named)) {
    const std::string profile = stem.substr(stem.find('-') + 1);
    if (!contains(options_.profiles, profile)) options_.profiles.push_back(profile);
  } else if (!stage_.project) {
    stem_ = stem;
  }
  // One that only the build has leaves Spring's to the files, which the build may fill in.
  const std::set<std::string> offered = profiles_on_offer(stage_.files, stem_);
  std::erase_if(options_.profiles, [&](const std::string& profile) {
    return contains(stage_.build_profiles, profile) && !offered.contains(profile);
  });
  read_configuration();
  check_profiles();
}

std::string SpringApplication::boot_version() const {
  return (stage_.project ? stage_.module.libraries : framework_)
      .at("org.springframework.boot:spring-boot")
      .version;
}

Json SpringApplication::settings_for_reading() const {
  Json settings = kNothingElseStarts;
  // Spring Cloud, which would read the first, is kept from starting.
  if (stage_.has_library("spring-cloud-context") || stem_ != "application")
    settings["spring.config.name"] = stage_.project ? "bootstrap,application" : stem_;
  Names further;
  for (const Path& file : stage_.further) further.push_back("file:" + file.string());
  if (!further.empty())
    settings[boot_version().starts_with("1.") ? "spring.config.location"
                                              : "spring.config.additional-location"] = join(further, ",");
  if (!options_.profiles.empty()) settings["spring.profiles.active"] = join(options_.profiles, ",");
  settings.update(options_.properties);
  return settings;
}

Json SpringApplication::ask(const Json& request, const Libraries& assumed) const {
  Json whole{{"set", settings_for_reading()}, {"bind", Json::object()}};
  for (const char* key : {"without", "configurations", "classes", "keys"}) whole[key] = Json::array();
  whole.update(request, /*merge_objects=*/true);
  Json answer;
  try {
    answer = read_with_spring(whole, stage_.module.resources,
                              stage_.project ? stage_.module.libraries : assumed, stage_.module.folder);
  } catch (const Error& problem) {
    throw Error("{}", configuration_.without_secrets(problem.what()));
  }
  if (answer.contains("failure")) explain(answer.at("failure"));
  return answer;
}

Json SpringApplication::make_pools(const Json& request, const Libraries& assumed) const {
  return ask(request, assumed).at("pools");
}

void SpringApplication::read_configuration() {
  const Json answer = ask({{"keys", keys_to_look_up()}}, framework_);
  Configuration found;
  found.name = configuration_.name;
  found.is_a_projects = stage_.project.has_value();
  found.other_profiles = configuration_.other_profiles;
  found.active_profiles = answer.at("profiles").get<Names>();
  for (const Json& each : answer.at("properties")) {
    Property property{each.at("key"), each.at("value"), each.at("text")};
    const Path staged = each.value("file", "");
    if (staged.empty() && kNothingElseStarts.contains(property.key)) continue;
    property.file = stage_.origin_of(staged);
    property.line = each.value("line", 0);
    property.where = !property.file.empty()                   ? shown(property.file)
                     : !staged.empty()                        ? staged.filename().string()
                     : each.at("source") == "commandLineArgs" ? "--property"
                                                              : "the environment";
    if (!staged.empty() && !contains(found.files, property.where)) found.files.push_back(property.where);
    if (property.line > 0) property.where += fmt::format(":{}", property.line);
    found.add(property);
  }
  std::ranges::reverse(found.files);
  for (const auto& [key, property] : found.below("spring.config")) {
    static const Pattern kImport("(?:^|,) *(?:optional:)?([a-z-]{2,40}):");
    for (const Match& import : kImport.find_all(key.starts_with("import") ? property->value : "")) {
      if (!contains({"optional", "file", "classpath", "configtree", "env"}, import[1]))
        found.config_server = "the imported " + import[1];
    }
  }
  if (found.config_server.empty() &&
      stage_.has_library("spring-cloud-config-client|nacos-config|apollo-client|consul-config"))
    found.config_server = "the config server";
  configuration_ = found;
}

void SpringApplication::check_profiles() {
  std::set<std::string> offered = profiles_on_offer(stage_.files, stem_);
  for (const auto& [group, members] : configuration_.below("spring.profiles.group"))
    offered.insert(group.substr(0, group.find('[')));
  for (const std::string& profile : options_.profiles) {
    if (!offered.contains(profile) && stage_.further.empty() && configuration_.config_server.empty()) {
      throw Error("--profile {}: {} has no such profile; {}", profile, configuration_.name,
                  suggest(profile, {offered.begin(), offered.end()}));
    }
  }
  for (const std::string& profile : configuration_.active_profiles) {
    if (profile.starts_with('@') || profile.starts_with("${")) {
      throw Error("{}: the active profile is {}, which is not known here; name it with --profile",
                  configuration_.name, profile);
    }
    offered.erase(profile);
  }
  configuration_.other_profiles = {offered.begin(), offered.end()};
}

void SpringApplication::explain(const Names& causes) const {
  static const Pattern kKey(
      R"(properties under '([^']{1,300})'|Field error in object '([^']{1,300})' on field '([^']{1,99})')");
  static const Pattern kYamlPlace(
      R"( in '[^']*', line (\d{1,9}), column \d+:\n {4}(?: \.\.\. )?(.{0,40}).*\n +\^\n?)");
  const std::string& cause = causes.back();
  std::string reason = trimmed(Pattern(R"(^[\w.$]+: )").replace(cause, ""));
  // SnakeYAML names no file, and quotes lines that may hold a password.
  for (const Match& place : kYamlPlace.find_all(cause)) {
    const size_t number = std::stoul(place[1]);
    for (const Path& file : stage_.files) {
      const Names lines = split(read_file(file) + "\n\n", '\n');
      if (!is_yaml_file(file) || lines.size() < number ||
          lines[number - 1].find(trimmed(place[2])) == std::string::npos)
        continue;
      throw Error("{}:{}: not valid YAML: {}",
                  shown(stage_.origin_of(file).empty() ? file.filename() : stage_.origin_of(file)), number,
                  replaced(trimmed(kYamlPlace.replace(reason, "")), "\n", ", "));
    }
  }
  reason = configuration_.without_secrets(kYamlPlace.replace(reason, ""));
  const std::string all = join(causes, "\n");
  for (const Match& key : kKey.find_all(all)) {
    const Property* property = configuration_.find(key.has(1) ? key[1] : key[2] + "." + key[3]);
    if (property == nullptr) continue;
    if (property->value.find("${") != std::string::npos)
      throw Error("{}: {}: {}{}", property->where, property->key, how_to_fill(property->value),
                  configuration_.where_else());
    throw Error("{}: {}: Spring Boot cannot take this value: {}", property->where, property->key,
                cause.starts_with("java.lang.NumberFormatException") ? "expected a whole number with no unit"
                                                                     : reason);
  }
  throw Error("{}: Spring Boot {} cannot start on this configuration: {}", configuration_.name,
              boot_version(), reason.empty() ? cause : reason);
}

}  // namespace poolchaos
