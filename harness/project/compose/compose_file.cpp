#include "harness/project/compose/compose_file.hpp"

#include "harness/base/pattern.hpp"
#include "harness/project/compose/yaml_file.hpp"

namespace poolchaos {
namespace {

constexpr int kMostFilesDeep = 20;

Variables variables_in(const Path& folder) {
  return is_regular_file(folder / ".env") ? read_env_file(folder / ".env", from_environment) : Variables();
}

std::string setting_of(const std::string& name, const Path& folder) {
  return from_environment(name).value_or(variables_in(folder)[name]);
}

Json items_of(const Json& value) {
  return value.is_array() ? value : value.is_null() ? Json::array() : Json::array({value});
}

/// Compose takes these as mappings or as lists of "NAME=VALUE".
Json as_mapping(const Json& value) {
  if (value.is_object()) return value;
  Json mapping = Json::object();
  for (const std::string each : items_of(value)) {
    const size_t equals = each.find('=');
    mapping[each.substr(0, equals)] = equals == std::string::npos ? Json() : Json(each.substr(equals + 1));
  }
  return mapping;
}

bool is_tagged(const Json& value) {
  return value.is_object() && (value.contains("!reset") || value.contains("!override"));
}

/// Mappings are merged, and lists are joined, but for those that are commands.
void merge_into(Json& base, const Json& over) {
  for (const auto& [key, value] : over.items()) {
    if (is_tagged(value) || contains({"command", "entrypoint", "test"}, key)) base.erase(key);
    if (is_tagged(value) && value.contains("!reset")) continue;
    const Json& own = is_tagged(value) ? value.at("!override") : value;
    Json& merged = base[key];
    if (own.is_object()) {
      if (!merged.is_object()) merged = Json::object();
      merge_into(merged, own);
    } else if (own.is_array() && merged.is_array()) {
      merged.insert(merged.end(), own.begin(), own.end());
    } else {
      merged = own;
    }
  }
}

/// Gives each key one form, in which paths are whole.
Json in_long_form(const std::string& key, Json value, const Path& folder) {
  if (is_tagged(value))
    return value.contains("!reset") ? value
                                    : Json{{"!override", in_long_form(key, value.at("!override"), folder)}};
  const auto whole = [&](const std::string& path) { return (folder / path).lexically_normal().string(); };
  if (contains({"environment", "sysctls", "depends_on", "networks"}, key)) return as_mapping(value);
  if (key == "build") {
    if (value.is_string()) value = {{"context", value}};
    if (value.contains("context")) value["context"] = whole(value.at("context"));
    for (const char* text : {"dockerfile", "target"}) {
      if (value.contains(text) && !is_tagged(value.at(text))) value[text] = value.at(text).get<std::string>();
    }
    if (value.contains("args")) value["args"] = as_mapping(value.at("args"));
    value["folder"] = folder;
  }
  if (!contains({"env_file", "volumes"}, key)) return value;
  value = items_of(value);
  for (Json& each : value) {
    if (key == "env_file" && each.is_string()) each = {{"path", each}};
    if (key == "env_file") each["path"] = whole(each.at("path"));
    if (key != "volumes") continue;
    const Names parts =
        each.is_string() ? split(each, ':') : Names{each.value("source", ""), each.value("target", "")};
    const bool is_hosts = parts.size() > 1 && (parts[0].starts_with('.') || parts[0].starts_with('/'));
    each = is_hosts ? Json{{"source", whole(parts[0])}, {"target", parts[1]}} : Json();
  }
  return value;
}

class ComposeReader {
 public:
  ComposeReader(const Path& folder, Draft& draft)
      : folder_(folder), draft_(draft), variables_(variables_in(folder)) {}

  /// Its `services` and `secrets`, with what it includes and extends. Its paths start from `base`.
  Json load(const Path& file, const Path& base, int depth = 0) {
    if (depth > kMostFilesDeep)
      throw Error("{}: its files include or extend one another in a circle", file.string());
    const Node root(load_yaml(file));
    draft_.note_secret_places(read_input(file));
    Json project{{"services", Json::object()}, {"secrets", Json::object()}};
    for (const Json& entry : root.find("include") ? items_of(filled(root.at("include"))) : Json::array()) {
      const Json paths = items_of(entry.is_object() ? entry.value("path", Json()) : entry);
      for (const std::string path : paths)
        merge_into(project,
                   load(base / path, (base / paths.front().get<std::string>()).parent_path(), depth + 1));
    }
    if (const auto secrets = root.find("secrets"); secrets && secrets->json().is_object()) {
      for (const auto& [name, secret] : secrets->members()) {
        if (secret.json().contains("file"))
          project["secrets"][name] = (base / filled(secret.at("file")).get<std::string>()).lexically_normal();
      }
    }
    if (const auto services = root.find("services"); services && !services->json().is_null()) {
      for (const auto& [name, service] : services->members())
        project["services"][name] = load_service(root, service, base, depth);
    }
    return project;
  }

  std::optional<std::string> look_up(const std::string& name) {
    if (const auto value = from_environment(name)) return draft_.protect(name, *value, {});
    return variables_.contains(name)
               ? std::optional(draft_.protect(name, variables_.at(name), folder_ / ".env"))
               : std::nullopt;
  }

  void read_environment(const Json& given, ComposeService& service) {
    for (const Json& entry : given.value("env_file", Json::array())) {
      const Path file = draft_.revealed(entry.at("path"));
      if (!is_regular_file(file)) {
        if (entry.value("required", "true") != "false") service.missing_files.push_back(file);
        continue;
      }
      const auto outer = [this](const std::string& name) {
        return variables_.contains(name) && !from_environment(name) ? variables_.at(name)
                                                                    : from_environment(name);
      };
      for (const auto& [name, value] : read_env_file(file, outer))
        service.environment[name] = draft_.protect(name, value, file);
    }
    const Json own = given.value("environment", Json::object());
    for (const auto& [name, value] : own.items()) {
      if (const auto text = value.is_null() ? look_up(name) : value.get<std::string>())
        service.environment[name] = *text;
    }
  }

 private:
  Json load_service(const Node& root, const Node& node, const Path& base, int depth) {
    if (depth > kMostFilesDeep) node.fail("services extend one another in a circle");
    if (node.json().is_null()) return Json::object();
    if (is_tagged(node.json()))
      return node.json().contains("!reset")
                 ? node.json()
                 : Json{{"!override",
                         load_service(root, Node(Document::of(node.json().at("!override"), root.file())),
                                      base, depth)}};
    Json own = Json::object();
    for (const auto& [key, value] : node.members()) {
      try {
        if (!value.json().is_null() && !key.starts_with("x-"))
          own[key] = in_long_form(key, filled(value), base);
      } catch (const Json::exception&) {
        value.fail("Compose takes no such value here");
      }
    }
    if (!own.contains("extends")) return own;
    const Json extends =
        own.at("extends").is_string() ? Json{{"service", own.at("extends")}} : own.at("extends");
    const Path file = base / extends.value("file", "");
    const Node other = extends.contains("file") ? Node(load_yaml(file)) : root;
    if (extends.contains("file")) draft_.note_secret_places(read_input(file));
    const auto parent = other.at("services").find(extends.value("service", ""));
    if (!parent)
      node.at("extends").fail(
          fmt::format(R"(there is no service "{}" to extend)", extends.value("service", "")));
    Json merged = Json::object();
    merge_into(merged,
               load_service(other, *parent, extends.contains("file") ? file.parent_path() : base, depth + 1));
    merge_into(merged, own);
    return merged;
  }

  Json filled(const Node& node) {
    Json value = node.json();
    for (size_t i = 0; value.is_array() && i < value.size(); ++i) value[i] = filled(node.items()[i]);
    if (value.is_object() && !is_tagged(value)) {
      for (const auto& [key, part] : node.members()) value[key] = filled(part);
    } else if (value.is_object()) {
      value.front() = filled(node.members().front().second);
    }
    if (!value.is_string()) return value;
    try {
      return interpolate(node.text(), std::bind_front(&ComposeReader::look_up, this), draft_.on_unset());
    } catch (const Error& problem) {
      node.fail(problem.what());
    }
  }

  Path folder_;
  Draft& draft_;
  Variables variables_;
};

Variables texts_of(const Json& mapping) {
  Variables texts;
  for (const auto& [name, value] : mapping.items()) {
    if (value.is_string()) texts[name] = value;
  }
  return texts;
}

std::optional<Names> words_at(const Json& given, const char* key) {
  if (!given.contains(key)) return std::nullopt;
  return given.at(key).is_string() ? shell_words(given.at(key)) : given.at(key).get<Names>();
}

void read_network(const Json& given, const Draft& draft, ComposeService& service) {
  static const Pattern kInnerPort(R"((\d{1,5})(?:-\d+)?(?:/tcp)?$)");
  for (const char* key : {"ports", "expose"}) {
    for (const Json& each : items_of(given.value(key, Json()))) {
      if (const Match port = kInnerPort.find(
              draft.revealed(each.is_object() ? each.value("target", "") : each.get<std::string>())))
        service.ports.push_back(std::stoi(port[1]));
    }
  }
  Names names{given.value("container_name", ""), given.value("hostname", "")};
  for (const Json& network : given.value("networks", Json::object())) {
    if (network.is_object()) std::ranges::copy(network.value("aliases", Names()), std::back_inserter(names));
  }
  for (const std::string& name : names) service.aliases.push_back(draft.revealed(name));
  const Json needs = given.value("depends_on", Json::object());
  for (const auto& [name, how] : needs.items())
    service.depends_on[name] = how.is_object() ? how.value("condition", "") : "";
}

ComposeService service_from(const std::string& name, const Json& given, const Json& secrets,
                            const Draft& draft) {
  ComposeService service{.name = name,
                         .image = draft.revealed(given.value("image", "")),
                         .command = words_at(given, "command"),
                         .entrypoint = words_at(given, "entrypoint"),
                         .working_dir = given.value("working_dir", ""),
                         .sysctls = texts_of(given.value("sysctls", Json::object())),
                         .restart = given.value("restart", "")};
  if (const auto build = member<Json>(given, "build")) {
    service.context = draft.revealed(build->value("context", build->value("folder", "")));
    service.dockerfile = service.context / draft.revealed(build->value("dockerfile", "Dockerfile"));
    service.target = draft.revealed(build->value("target", ""));
    service.build_arguments = texts_of(build->value("args", Json::object()));
  }
  read_network(given, draft, service);
  const Json health = given.value("healthcheck", Json::object());
  if (health.value("disable", "") != "true")
    service.healthcheck = join(items_of(health.value("test", Json())), " ");
  for (const Json& volume : given.value("volumes", Json::array())) {
    if (volume.is_object())
      service.mounts[draft.revealed(volume.at("target"))] = draft.revealed(volume.at("source"));
  }
  for (const Json& secret : given.value("secrets", Json::array())) {
    const std::string source = secret.is_object() ? secret.value("source", "") : secret.get<std::string>();
    if (secrets.contains(source))
      service.mounts[Path("/run/secrets") / (secret.is_object() ? secret.value("target", source) : source)] =
          secrets.at(source).get<std::string>();
  }
  return service;
}

/// A link is a dependency, and may give it a further name.
void read_links(const Json& services, std::vector<ComposeService>& all) {
  for (ComposeService& service : all) {
    for (const Json& given : items_of(services.at(service.name).value("links", Json()))) {
      const std::string link = given.is_string() ? given.get<std::string>() : "";
      const auto linked = std::ranges::find(all, link.substr(0, link.find(':')), &ComposeService::name);
      if (linked == all.end()) continue;
      service.depends_on.try_emplace(linked->name);
      linked->aliases.push_back(link.substr(link.find(':') + 1));
    }
  }
}

}  // namespace

Names shell_words(const std::string& line) {
  static const Pattern kPiece(R"re((?s)(\s+)|'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^\s'"\\]+|.))re");
  static const Pattern kEscaped(R"(\\(["\\]))");
  Names words;
  bool is_between = true;
  for (const Match& piece : kPiece.find_all(line)) {
    const bool is_gap = piece.has(1) || piece[4] == "\n";
    if (std::exchange(is_between, is_gap) && !is_gap) words.emplace_back();
    if (!is_gap) words.back() += piece[2] + kEscaped.replace(piece[3], "\\1") + piece[4] + piece[5];
  }
  return words;
}

std::vector<Path> compose_files_in(const Path& folder) {
  std::vector<Path> files;
  for (const std::string& name : split(setting_of("COMPOSE_FILE", folder), ':')) {
    if (!name.empty()) files.push_back(folder / name);
  }
  for (const std::string part : {"", ".override"}) {
    if (part.empty() ? !files.empty() : files.empty()) break;
    for (const char* form :
         {"compose{}.yaml", "compose{}.yml", "docker-compose{}.yml", "docker-compose{}.yaml"}) {
      const Path file = folder / fmt::format(fmt::runtime(form), part);
      if (!is_regular_file(file)) continue;
      files.push_back(file);
      break;
    }
  }
  return files;
}

std::vector<ComposeService> read_compose(const std::vector<Path>& files, Draft& draft) {
  const Path folder = absolute(files.front()).parent_path().lexically_normal();
  ComposeReader reader(folder, draft);
  Json project = Json::object();
  for (const Path& file : files) merge_into(project, reader.load(file, folder));
  if (project.at("services").empty())
    throw Error(R"({}: there are no "services" in it)", files.front().string());
  const Names profiles = split(setting_of("COMPOSE_PROFILES", folder), ',');
  std::vector<ComposeService> services;
  for (const auto& [name, given] : project.at("services").items()) {
    if (std::ranges::none_of(Names{"image", "build", "provider"},
                             [&](auto& key) { return given.contains(key); }))
      throw Error(R"({}: services.{}: it has neither an "image" nor a "build")", files.front().string(),
                  name);
    try {
      ComposeService& service =
          services.emplace_back(service_from(name, given, project.at("secrets"), draft));
      reader.read_environment(given, service);
      const Names own = given.value("profiles", Names());
      service.is_active =
          own.empty() || contains(profiles, "*") || std::ranges::find_first_of(own, profiles) != own.end();

    } catch (const Json::exception& problem) {
      throw Error("{}: services.{}: it has a value that Compose does not take ({})", files.front().string(),
                  name, problem.what());
    }
  }
  read_links(project.at("services"), services);
  return services;
}

}  // namespace poolchaos
