#include "harness/project/compose/draft_dependencies.hpp"

#include "harness/base/passwords.hpp"
#include "harness/base/pattern.hpp"
#include "harness/project/compose/addresses.hpp"
#include "harness/scenario/engines.hpp"

namespace poolchaos {
namespace {

bool goes_by(const ComposeService& service, const std::string& host) {
  return host == service.name || contains(service.aliases, host);
}

/// Of a variable that holds where browsers find the service itself, or some other link that it only shows.
bool names_no_dependency(const std::string& variable) {
  static const Pattern kOwn(
      "(?i)^(app_|application_|web_|server_|root_|base_|site_|home_|host_?)?(base_?)?ur[li]$|^(webhook|"
      "nextauth|better_auth)_url$|"
      "(^|_)(public|external|frontend|front|client|site|docs?|cdn|assets?|static|logo|terms|privacy)_(base_|"
      "site_)?(ur[li]|host)$|"
      "^(next_public|vite|react_app)_|cors|origins?$|redirect|callback|allowed|trusted|_domain$|_proxy$");
  return kOwn.is_in(variable);
}

/// "payments" for PAYMENTS_API_URL.
std::string name_after(const std::string& variable) {
  static const Pattern kEnding("(_(base|api|service|ur[li]|endpoint|host|dsn|addr|address))+$");
  static const Pattern kOther("[^a-z0-9]+");
  return kOther.replace(kEnding.replace(lower_case(variable), ""), "-");
}

class DependencyDrafter {
 public:
  DependencyDrafter(ComposeService* service, const std::vector<ComposeService>& all, Path folder,
                    Draft& draft)
      : service_(service),
        all_(all),
        folder_(std::move(folder)),
        draft_(draft),
        addresses_(service != nullptr ? addresses_in(service->environment, draft)
                                      : std::vector<ServerAddress>()) {}

  Json make(Names& used) {
    for (const ComposeService& each : all_) {
      if (&each != service_ && !contains(used, each.name) && is_wanted(each) && add_service(each))
        used.push_back(each.name);
    }
    for (const ComposeService& each : all_) {
      if (kind_of_service(each).engine == "pooler" && !addresses_of(each).empty() && add_pooler(each))
        used.push_back(each.name);
    }
    for (const ServerAddress& address : addresses_) {
      if (std::ranges::none_of(all_, [&](const ComposeService& each) { return goes_by(each, address.host); }))
        add_outside(address);
    }
    return dependencies_;
  }

 private:
  std::vector<ServerAddress> addresses_of(const ComposeService& server) const {
    std::vector<ServerAddress> found;
    std::ranges::copy_if(addresses_, std::back_inserter(found),
                         [&](const ServerAddress& each) { return goes_by(server, each.host); });
    return found;
  }

  /// A database that nothing names may be in the service's own configuration.
  bool is_wanted(const ComposeService& server) const {
    const Names own = service_ != nullptr ? services_used_by(*service_, all_, draft_) : Names();
    const auto uses_it = [&](const ComposeService& other) {
      return contains(services_used_by(other, all_, draft_), server.name);
    };
    const auto is_a_way_to_it = [&](const ComposeService& other) {
      return kind_of_service(other).engine == "pooler" && contains(own, other.name) && uses_it(other);
    };
    const auto is_another_user = [&](const ComposeService& other) {
      return kind_of_service(other).engine.empty() && uses_it(other);
    };
    if (contains(own, server.name) || std::ranges::any_of(all_, is_a_way_to_it)) return true;
    const std::string engine = kind_of_service(server).engine;
    return server.is_active &&
           (contains(administered_engines(), engine) ||
            (engine == "image" && own.empty() && server.context.empty())) &&
           std::ranges::none_of(all_, is_another_user);
  }

  bool add_service(const ComposeService& server) {
    const KnownImage known = kind_of_service(server);
    const std::vector<ServerAddress> addresses = addresses_of(server);
    const auto with_port =
        std::ranges::find_if(addresses, [](const ServerAddress& each) { return each.port != 0; });
    const bool speaks_http = std::ranges::count(addresses, "http", &ServerAddress::engine) > 0;
    int port = with_port != addresses.end() ? with_port->port : speaks_http ? 0 : known.port;
    Json entry;
    if (contains(administered_engines(), known.engine)) {
      entry = database_for(server, known, addresses);
    } else if (speaks_http && (known.engine != "image" || port == 0)) {
      entry = stand_in(server.name);
    } else if (contains({"tool", "pooler"}, known.engine) || (known.engine.empty() && addresses.empty())) {
      return false;
    } else {
      if (port == 0 && !server.ports.empty()) port = server.ports.front();
      if (port == 0 || !server.context.empty()) {
        draft_.leave(fmt::format(
            R"(add "{}" to "dependencies", with its "port" and a "command" or an "image": {})", server.name,
            port == 0 ? "nothing says where it listens" : "it is built from a Dockerfile"));
        return true;
      }
      entry = image_for(server);
    }
    if (port != 0 && (entry.at("engine") == "image" || port != named(kEngines, entry.at("engine")).port))
      entry["port"] = port;
    for (const std::string& alias : server.aliases) {
      if (std::ranges::count(addresses, alias, &ServerAddress::host) > 0 && alias != server.name)
        add_name(entry, alias);
    }
    dependencies_[server.name] = entry;
    return true;
  }

  static void add_name(Json& entry, const std::string& host) {
    if (!contains(entry.value("names", Names()), host)) entry["names"].push_back(host);
  }

  bool add_pooler(const ComposeService& pooler) {
    for (const std::string& behind : services_used_by(pooler, all_, draft_)) {
      if (!dependencies_.contains(behind)) continue;
      const ServerAddress address = addresses_of(pooler).front();
      add_name(dependencies_[behind], address.host);
      if (address.port != 0) dependencies_[behind]["port"] = address.port;
      draft_.leave(fmt::format(R"(the pooler "{}" is left out, and its name leads straight to "{}")",
                               pooler.name, behind));
      return true;
    }
    return false;
  }

  Json stand_in(const std::string& name) {
    draft_.leave(fmt::format(
        R"(give "{}" its "routes"; a run prints the line to add for each request that has none)", name));
    return {{"engine", "http"}, {"routes", Json::object()}};
  }

  Json image_for(const ComposeService& server) {
    Json entry{{"engine", "image"}, {"image", server.image}};
    if (server.entrypoint) entry["entrypoint"] = draft_.for_file(*server.entrypoint);
    if (server.command && !server.command->empty()) entry["command"] = draft_.for_file(*server.command);
    for (const auto& [name, value] : server.environment) entry["env"][name] = draft_.for_file(value);
    draft_mounts(server, folder_, draft_, entry);
    return entry;
  }

  /// The first of those variables that is set. One that names a file of Docker's secrets becomes a reference.
  std::string setting(const ComposeService& server, const Names& names) {
    for (const std::string& name : names) {
      const auto file = server.environment.find(name + "_FILE");
      if (file != server.environment.end() && server.mounts.contains(file->second)) {
        const Path& source = server.mounts.at(file->second);
        if (!is_secret_variable(name, "text") && is_regular_file(source)) return trimmed(read_input(source));
        return draft_.mark_unset(name, true, "the text of " + source.lexically_proximate(folder_).string());
      }
      const auto found = server.environment.find(name);
      if (found == server.environment.end()) continue;
      if (is_secret_variable(name, "text") ? !found->second.empty() : !draft_.revealed(found->second).empty())
        return found->second;
      draft_.for_file(found->second);
    }
    return "";
  }

  ServerAddress account_in_image(const ComposeService& server, const std::string& engine) {
    ServerAddress account;
    if (engine == "redis") {
      static const Pattern kRequirePass(R"(--requirepass[ =]+["']?([^\s"']+))");
      const auto own = [&](const std::string& name) {
        return server.environment.contains(name) ? std::optional(server.environment.at(name)) : std::nullopt;
      };
      const Match option = kRequirePass.find(join(server.command.value_or(Names()), " ") + " " +
                                             own("REDIS_ARGS").value_or(""));
      const bool is_for_a_shell = option && option[1].starts_with('$');
      account.password = is_for_a_shell ? interpolate(option[1], own, draft_.on_unset())
                         : option       ? option[1]
                         : server.image.find("bitnami") != std::string::npos
                             ? setting(server, {"REDIS_PASSWORD"})
                             : "";
    } else if (engine == "postgresql") {
      account.user = setting(server, {"POSTGRES_USER", "POSTGRESQL_USERNAME", "POSTGRESQL_USER"});
      account.password = setting(server, {"POSTGRES_PASSWORD", "POSTGRESQL_PASSWORD"});
      account.database = setting(server, {"POSTGRES_DB", "POSTGRESQL_DATABASE"});
      if (account.user.empty()) account.user = "postgres";
      if (account.database.empty()) account.database = account.user;
    } else {
      account.user = setting(server, {"MARIADB_USER", "MYSQL_USER"});
      account.password =
          setting(server, account.user.empty() ? Names{"MARIADB_ROOT_PASSWORD", "MYSQL_ROOT_PASSWORD"}
                                               : Names{"MARIADB_PASSWORD", "MYSQL_PASSWORD"});
      account.database = setting(server, {"MARIADB_DATABASE", "MYSQL_DATABASE"});
      if (account.user.empty()) account.user = "root";
    }
    return account;
  }

  /// The service may log in as another user than the image makes, such as root or one from a script.
  void adopt_login(const ServerAddress& address, ServerAddress& account) {
    static const Pattern kEnding("(?i)(host(name)?|server|url|addr(ess)?)$");
    ServerAddress own = address;
    const auto beside = [&](const Names& endings, std::string& part) {
      for (const std::string& ending : endings) {
        const auto found = service_->environment.find(kEnding.replace(address.variable, ending));
        if (part.empty() && found != service_->environment.end() && found->first != address.variable)
          part = found->second;
      }
    };
    beside({"USER", "USERNAME"}, own.user);
    beside({"PASSWORD", "PASS"}, own.password);
    beside({"NAME", "DATABASE", "DB"}, own.database);
    // That is where it finds the password.
    if (service_->mounts.contains(own.password)) own.password.clear();
    const auto differs = [&](std::string ServerAddress::* part) {
      return !draft_.revealed(own.*part).empty() &&
             draft_.revealed(own.*part) != draft_.revealed(account.*part);
    };
    if (differs(&ServerAddress::database) &&
        (!account.user.empty() || !address.engine().starts_with("redis")))
      account.database = own.database;
    if (!differs(&ServerAddress::user) && !differs(&ServerAddress::password)) return;
    if (differs(&ServerAddress::user)) account.user = own.user;
    account.password = own.password;
    if (!address.is_secret || address.password.empty()) return;
    // The lab's server can have any password, so the real one need not be known.
    static const Pattern kPassword(R"((^|://)([^:@/\s]*):(?:.*@(tcp\()|[^/\s]*@))");
    std::string& variable = service_->environment.at(address.variable);
    variable = hide_passwords(kPassword.replace(draft_.revealed(variable), "\\1\\2@\\3"));
    variable.insert(variable.find('@'), fmt::format(":{}", kAccount));
    account.password = kAccount;
  }

  void put_account(const ServerAddress& account, Json& entry) {
    for (const auto& [key, value] :
         {std::pair{"user", account.user}, {"password", account.password}, {"database", account.database}}) {
      if (!value.empty() && (entry.at("engine") != "redis" || key != std::string_view("database")))
        entry[key] = draft_.for_file(value);
    }
  }

  Json database_for(const ComposeService& server, const KnownImage& known,
                    const std::vector<ServerAddress>& addresses) {
    Json entry{{"engine", known.engine}};
    if (!known.version.empty()) entry["version"] = known.version;
    ServerAddress account = account_in_image(server, known.engine);
    const auto url =
        std::ranges::find_if(addresses, [](const ServerAddress& each) { return !each.scheme.empty(); });
    if (!addresses.empty()) adopt_login(url != addresses.end() ? *url : addresses.front(), account);
    put_account(account, entry);
    if (known.is_variant)
      draft_.leave(fmt::format(
          R"(plain {} stands in for "{}", which is {}; if that lacks something, make it "engine": "image")",
          named(kEngines, known.engine).title, server.name, server.image));
    if (known.engine != "redis" && server.command && !server.command->empty())
      draft_.leave(fmt::format(
          R"(the options in the command of "{}" are left out; put any that matter into its "settings")",
          server.name));
    if (known.engine != "redis" && !entry.contains("database"))
      draft_.leave(fmt::format(R"(give "{}" the "database" that the service uses)", server.name));
    add_first_scripts(server, entry);
    return entry;
  }

  void add_first_scripts(const ComposeService& server, Json& entry) {
    std::map<std::string, Path> mounts = read_dockerfile(server).copies;
    mounts.insert(server.mounts.begin(), server.mounts.end());
    std::map<Path, Path> scripts;
    for (const auto& [target, source] : mounts) {
      if (!target.starts_with("/docker-entrypoint-initdb.d") || !exists(source)) continue;
      if (!is_directory(source))
        scripts[Path(target).filename().empty() ? source.filename() : Path(target).filename()] = source;
      if (!is_directory(source)) continue;
      for (const Path& file : std::filesystem::directory_iterator(source)) scripts[file.filename()] = file;
    }
    for (const auto& [name, file] : scripts) {
      const std::string shown = file.lexically_proximate(folder_);
      if (name.extension() == ".sql") entry["setup"].push_back(shown);
      if (contains({".sh", ".gz", ".xz", ".zst"}, name.extension().string()))
        draft_.leave(fmt::format(
            R"("{}" starts with {}; put the SQL of that into its "setup", if the service needs it)",
            server.name, shown));
    }
  }

  void add_outside(const ServerAddress& address) {
    const std::string engine = address.engine();
    const bool is_a_number = address.host.find_first_not_of("0123456789.") == std::string::npos;
    if (names_no_dependency(address.variable) && (engine.empty() || engine == "http")) return;
    static const Pattern kOfADatabase("(?i)(^|_)(db|database|postgres|pg|mysql|mariadb|redis)");
    if (address.is_local() && (engine == "http" || (engine.empty() && !kOfADatabase.is_in(address.variable))))
      return;
    if (address.is_local() || is_a_number)
      return draft_.leave(fmt::format(R"({} leads to {}; in the lab it must name a dependency)",
                                      address.variable, address.host));
    if (engine.empty()) {
      if (address.host.find('.') == std::string::npos && address.port == 0) return;
      return draft_.leave(
          fmt::format(R"({} names {}, which the lab lacks; add it to "dependencies" if the requests need it)",
                      address.variable, address.host));
    }
    const auto has_it = [&](const Json& each) {
      return contains(each.value("names", Names()), address.host);
    };
    if (dependencies_.contains(address.host) || std::ranges::any_of(dependencies_, has_it)) return;
    std::string name = name_after(address.variable);
    if (name.size() < 2 || name == "client" || dependencies_.contains(name) ||
        address.host.find('.') == std::string::npos)
      name = address.host;
    Json entry = engine == "http" ? stand_in(name) : Json{{"engine", engine}};
    if (name != address.host) add_name(entry, address.host);
    const int usual = address.scheme == "https" ? 443 : named(kEngines, engine).port;
    if (address.port != 0 && address.port != usual) entry["port"] = address.port;
    const std::string text = draft_.revealed(service_->environment.at(address.variable));
    if ((address.scheme == "https" && entry.contains("port")) || address.scheme == "rediss")
      entry["tls"] = true;
    if (Pattern("(?i)ssl-?mode=(require|verify)").is_in(text))
      draft_.leave(fmt::format(
          R"({} asks for TLS, which hides statements from the lab; take that out, or give "{}" "tls": true)",
          address.variable, name));
    if (engine != "http") {
      ServerAddress account;
      adopt_login(address, account);
      put_account(account, entry);
    }
    dependencies_[name] = entry;
  }

  ComposeService* service_;
  const std::vector<ComposeService>& all_;
  Path folder_;
  Draft& draft_;
  std::vector<ServerAddress> addresses_;
  Json dependencies_ = Json::object();
};

}  // namespace

KnownImage kind_of_service(const ComposeService& service) {
  KnownImage known = look_up_image(service.context.empty() ? service.image : read_dockerfile(service).base);
  const bool may_be_anything = !service.context.empty() && contains({"", "tool"}, known.engine);
  if (may_be_anything && contains({"image", "tool"}, look_up_image(service.name).engine))
    return look_up_image(service.name);
  // Many a service is built on a web server's image.
  return known.engine == "tool" && !service.context.empty() && !service.environment.empty() ? KnownImage()
                                                                                            : known;
}

void draft_mounts(const ComposeService& service, const Path& folder, Draft& draft, Json& entry) {
  // Beyond that it is data, or the whole project, and no configuration.
  constexpr size_t kMostFiles = 200;
  for (const auto& [target, source] : service.mounts) {
    const bool is_the_projects = !source.lexically_proximate(folder).string().starts_with("../../") &&
                                 (is_regular_file(source) || is_directory(source));
    size_t files = is_the_projects && !is_directory(source) ? 1 : 0;
    std::error_code unreadable;
    if (!is_the_projects) continue;
    for (std::filesystem::recursive_directory_iterator each(source, unreadable);
         each != end(each) && files <= kMostFiles; each.increment(unreadable))
      ++files;
    if (files > kMostFiles)
      draft.leave(fmt::format(R"(if "{}" needs the many files of {}, add them to its "mounts")", service.name,
                              target));
    if (files > 0 && files <= kMostFiles) entry["mounts"][target] = source.lexically_proximate(folder);
  }
}

Names services_used_by(const ComposeService& service, const std::vector<ComposeService>& all,
                       const Draft& draft) {
  const std::vector<ServerAddress> addresses = addresses_in(service.environment, draft);
  Names used;
  for (const ComposeService& other : all) {
    const bool is_named =
        std::ranges::any_of(addresses, [&](const ServerAddress& each) { return goes_by(other, each.host); });
    if (other.name != service.name && (is_named || service.depends_on.contains(other.name)))
      used.push_back(other.name);
  }
  return used;
}

Json draft_dependencies(ComposeService* service, const std::vector<ComposeService>& all, const Path& folder,
                        Draft& draft, Names& used) {
  return DependencyDrafter(service, all, folder, draft).make(used);
}

}  // namespace poolchaos
