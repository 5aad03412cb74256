#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/host/toolchains/jdk.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/project/audited_file.hpp"
#include "harness/project/config_changes.hpp"
#include "harness/project/lab_pool.hpp"

namespace poolchaos {
namespace {

bool has_own_statement_timeout(const Json& settings) {
  return has_match(to_text(settings), R"re("(default)?queryTimeout":"?(PT)?[1-9]|QueryTimeoutInterceptor)re");
}

/// Not with pgjdbc, whose seconds Druid would take for milliseconds.
bool is_also_a_property(const ConfigChange& change) {
  return change.kind == ConfigChange::Kind::setting &&
         contains({"connectTimeout", "socketTimeout"}, change.name) &&
         change.source->connector != "postgresql";
}

bool may_be_named_for_a_replica(const DataSource& source) {
  const std::string names = source.name + " " + source.prefix;
  return has_match(Pattern("(?i)read[-_]?write").replace(names, "both"),
                   "replica|slave|secondary|standby|read|[^a-z]ro([^a-z]|$)") ||
         !(source.is_primary || has_match(source.name, "(^|[^a-z])(master|primary|main|write)"));
}

/// A pool that is given no name makes one up.
nlohmann::json without_names(const Json& pools) {
  nlohmann::json held = pools;
  for (nlohmann::json& pool : held) {
    pool.erase("defaults");
    for (const char* name : {"name", "poolName", "dataSourceName", "identityToken"})
      pool["settings"].erase(name);
  }
  return held;
}

/// The first long-term release that can run the module; zero if its build names none.
int java_for(const ProjectModule& module) {
  int least = module.java;
  for (const auto& [name, library] : module.libraries) {
    if (least > 0 && has_match(name, ":(spring-core|quarkus-core|HikariCP)$"))
      least = std::max(least, java_needed_by(library.jar));
  }
  const auto* const found = std::ranges::lower_bound(kLongTermJavas, least);
  return least == 0 || found == kLongTermJavas.end() ? least : *found;
}

class AuditedApplication : public AuditedFile {
 public:
  AuditedApplication(const Path& named, const AuditOptions& options)
      : options_(options),
        stage_(named, options.application.configs, options.application.uses_project,
               options.application.profiles),
        framework_((stage_.kind == Stage::Kind::spring_boot ? open_spring_boot : open_declared_pools)(
            stage_, options.application)),
        sources_(framework_->sources),
        original_(framework_->make_pools({})) {
    notes = framework_->notes();
    for (const DataSource& source : sources_) {
      if (source.connector.empty()) {
        not_audited.emplace_back(source.name, source.notes.back());
      } else {
        add_bare_pool(source);
      }
    }
    read_pools({}, original_);
    hide_secrets_in(notes);
    for (auto& [name, why] : not_audited) why = configuration().without_secrets(why);
  }

  bool can_take(const std::string& pool, const Json& patch) const override {
    return !config_changes_of(pool, patch).empty();
  }

  void try_out(const std::map<std::string, Json>& patches) override {
    wanted_.clear();
    remarks_.clear();
    for (const auto& [name, patch] : patches)
      std::ranges::copy(config_changes_of(name, patch), std::back_inserter(wanted_));
    const Json held = keep_those_that_work(wanted_, remarks_);
    read_pools(keys_for(wanted_, configuration()), held);
  }

  Changes changes() override {
    Changes changes{.notes = remarks_};
    NewValues shown;
    Names obstacles;
    std::vector<std::pair<const DataSource*, NewValues>> by_source;
    for (const DataSource& source : sources_) {
      NewValues values = keys_of_source(source, changes.notes, obstacles);
      // Data sources may share a key.
      std::erase_if(values, [&](const auto& each) { return shown.contains(each.first); });
      for (const auto& [key, value] : values) shown[key] = configuration().without_secrets(value);
      if (!values.empty()) by_source.emplace_back(&source, values);
    }
    std::tie(changes.text, changes.extension) = framework_->as_text(shown);
    if (!shown.empty() && obstacles.empty()) write_patch(by_source, changes);
    for (const std::string& obstacle : obstacles)
      changes.notes.push_back("there is no patch, since " + obstacle);
    hide_secrets_in(changes.notes);
    return changes;
  }

 private:
  const Configuration& configuration() const { return framework_->configuration(); }

  void hide_secrets_in(Names& lines) const {
    for (std::string& each : lines) each = configuration().without_secrets(each);
  }

  /// The drivers on which another engine's query would fail, or its milliseconds be taken for seconds.
  Names other_databases() const {
    const auto is_postgres = [](const std::string& name) { return name.ends_with("postgresql"); };
    Names others;
    if (!stage_.embedded_database.empty()) others.push_back(stage_.embedded_database);
    for (const auto& [name, library] : stage_.module.libraries) {
      const auto takes_it = [&](const DataSource& each) {
        return is_postgres(each.connector) == is_postgres(name);
      };
      if (has_match(name, ":(postgresql|mysql-connector-j(ava)?|mariadb-java-client)$") &&
          std::ranges::none_of(sources_, takes_it))
        others.push_back(name);
    }
    return others;
  }

  /// With those that keep its migrations from a new limit on statements.
  NewValues keys_of_source(const DataSource& source, Names& remarks, Names& obstacles) const {
    std::vector<ConfigChange> own;
    std::ranges::copy_if(wanted_, std::back_inserter(own),
                         [&](const ConfigChange& each) { return each.source == &source; });
    NewValues values = keys_for(own, configuration());
    const auto cuts_statements = [](const ConfigChange& change) {
      return change.kind != ConfigChange::Kind::key &&
             has_match(change.name, "^(socket|(default)?query)Timeout$|^jdbcInterceptors$");
    };
    if (const Names others = other_databases(); !others.empty() && !values.empty()) {
      remarks.push_back(
          fmt::format("these values are for the {} driver. The project also has {}, so keep them from any "
                      "profile or test that runs on that",
                      source.connector, join(others, " and ")));
    }
    if (std::ranges::none_of(own, cuts_statements)) return values;
    for (const MigrationTool& tool : framework_->migration_tools(source)) {
      try {
        const NewValues keys = keys_for_own_connection(tool, source, configuration(), values);
        values.insert(keys.begin(), keys.end());
        if (!keys.empty())
          remarks.push_back(fmt::format(
              "{} gets a connection of its own, so that no new timeout cuts a migration", tool.title));
      } catch (const Error& problem) {
        const std::string words = fmt::format(
            "the new timeouts would also cut {}'s migrations. Give it a connection of its own, and then set "
            "those "
            "keys; no key can do that here, because {}",
            tool.title, problem.what());
        if (!contains(obstacles, words)) obstacles.push_back(words);
      }
    }
    return values;
  }

  std::vector<ConfigChange> config_changes_of(const std::string& pool, const Json& patch) const {
    return config_changes_for(patch, *framework_, *std::ranges::find(sources_, pool, &DataSource::name),
                              names_.at(pool));
  }

  /// With its libraries, and nothing of its configuration.
  void add_bare_pool(const DataSource& source) {
    AuditedPool pool{source.name,
                     {{"version", 1}, {"driver", source.pool->driver}, {"connector", source.connector}},
                     options_.application.hints.engine};
    pool.notes = source.notes;
    hide_secrets_in(pool.notes);
    if (pool.engine.empty()) {
      // Oracle's server wakes so often that it would make the warp clock several times slower.
      pool.engine = source.connector == "postgresql" ? "postgresql" : "mariadb";
      if (source.connector == "mysql")
        pool.notes.emplace_back("the server is MariaDB; --engine mysql is slower, and runs Oracle's");
    }
    if ((pool.engine == "postgresql") != (source.connector == "postgresql"))
      throw Error("--engine {}: the {} driver in {} cannot reach it", pool.engine, source.connector,
                  stage_.named.string());
    const SourceLibraries libraries = libraries_of(source, stage_, options_.application.libraries);
    pool.assumed = libraries.assumed;
    if (!libraries.versions.empty()) pool.file["libraries"] = libraries.versions;
    AuditOptions own = options_;
    // A pin for another data source's pool or connector would be refused.
    std::erase_if(own.application.libraries, [&](const auto& pin) {
      return std::ranges::any_of(sources_, [&](const DataSource& other) {
        return !other.connector.empty() && !libraries_for(other, {pin}).empty();
      });
    });
    apply_options(own, pool.file);
    if (!options_.java) choose_java(pool);
    names_[source.name] = jdbc_names(pool_named("names", pool.file, stage_.named), pool.engine);
    bare_[source.name] = pool;
  }

  void choose_java(AuditedPool& pool) const {
    const int java = java_for(stage_.module);
    if (java == 0) return;
    Json file = pool.file;
    file["jvm"]["version"] = java;
    try {
      driver_command(pool_named("java", file, stage_.named), pool.engine);
      pool.file = file;
    } catch (const Error& problem) {
      pool.other_java = fmt::format("The project is built for Java {}, but {}", java, problem.what());
    }
  }

  void add_framework_timeouts(const DataSource& source, AuditedPool& pool, const NewValues& changes) const {
    FrameworkTimeouts limits = framework_->timeouts(source);
    for (const std::string& key : limits.statement_keys) {
      if (changes.contains(key)) limits.statement = std::stoll(changes.at(key)) * 1s;
    }
    if (limits.transaction)
      pool.file["timeouts"]["transaction"] = fmt::format("{}s", *limits.transaction / 1s);
    if (has_own_statement_timeout(pool.file.value("settings", Json()))) {
      pool.notes.emplace_back("the pool's own statement timeout covers every way to the database");
      return;
    }
    if (limits.statement) pool.file["timeouts"]["statement"] = fmt::format("{}s", *limits.statement / 1s);
    if (!limits.note.empty()) pool.notes.push_back(limits.note);
  }

  void read_pools(const NewValues& changes, const Json& held) {
    held_ = held;
    pools.clear();
    for (const DataSource& source : sources_) {
      if (source.connector.empty()) continue;
      AuditedPool pool = bare_.at(source.name);
      LabPool lab = to_lab_pool(configuration(), source, held.at(source.name), names_.at(source.name));
      if (pools.empty()) framework_->list_stray_keys(names_.at(source.name), lab.left_out);
      pool.file.update(lab.file);
      pool.left_out = lab.left_out;
      hide_secrets_in(pool.left_out.notable);
      hide_secrets_in(pool.left_out.harmless);
      pool.may_be_a_replicas = lab.is_for_reading || may_be_named_for_a_replica(source);
      add_framework_timeouts(source, pool, changes);
      pools.push_back(pool);
    }
  }

  bool is_granted(const ConfigChange& change, const Json& held) const {
    const DataSource& source = *change.source;
    const Json& pool = held.at(source.name);
    const Json& names = names_.at(source.name);
    if (change.kind == ConfigChange::Kind::key) return true;
    if (change.kind == ConfigChange::Kind::setting) {
      const Json value = held_setting(pool.at("settings"), change.name, names);
      const bool is_duration = value.is_string() && change.value.is_number();
      return is_duration ? value != held_setting(original_.at(source.name).at("settings"), change.name, names)
                         : value == change.value;
    }
    // dynamic-datasource lets a data source's own properties replace all the shared ones.
    const auto is_kept = [&](const std::string& name) { return pool.at("connection").contains(name); };
    Json file;
    try {
      file = to_lab_pool(configuration(), source, pool, names).file;
    } catch (const Error&) {
      return false;  // The key took the value, but as something else.
    }
    return std::ranges::all_of(keys_of(original_.at(source.name).at("connection")), is_kept) &&
           file.value("connection", Json::object()).value(change.name, Json()) == change.value;
  }

  /// Null if the application would not start with them.
  Json pools_with(const std::vector<ConfigChange>& wanted) {
    try {
      return framework_->make_pools(keys_for(wanted, configuration()));
    } catch (const Error&) {
      return nullptr;
    }
  }

  /// Gives what the pools then hold.
  Json keep_those_that_work(std::vector<ConfigChange>& wanted, Names& remarks) {
    Json held = pools_with(wanted);
    if (held.is_null()) {
      std::vector<ConfigChange> kept;
      for (const ConfigChange& change : wanted) {
        kept.push_back(change);
        if (!pools_with(kept).is_null()) continue;
        remarks.push_back(fmt::format("{} is left as it is: with {} the application would not start",
                                      change.name, to_text(change.value)));
        kept.pop_back();
      }
      wanted = kept;
      held = pools_with(wanted);
    }
    bool has_moved = false;
    std::vector<ConfigChange> kept;
    for (ConfigChange& change : wanted) {
      if (is_granted(change, held)) {
        kept.push_back(change);
      } else if (change.kind == ConfigChange::Kind::property || is_also_a_property(change)) {
        change.kind = change.kind == ConfigChange::Kind::setting ? ConfigChange::Kind::property
                                                                 : ConfigChange::Kind::property_in_url;
        kept.push_back(change);
        has_moved = true;
      } else {
        remarks.push_back(fmt::format(
            "no key of this application's sets {}; set it to {} where the {} is made", change.name,
            to_text(change.value), change.kind == ConfigChange::Kind::setting ? "pool" : "URL"));
      }
    }
    const bool is_settled = !has_moved && kept.size() == wanted.size();
    wanted = kept;
    return is_settled ? held : keep_those_that_work(wanted, remarks);
  }

  /// It counts only if the patched files, built and read again, give the very pools that were proposed.
  void write_patch(const std::vector<std::pair<const DataSource*, NewValues>>& by_source, Changes& changes) {
    const std::vector<AuditedPool> proposed = pools;
    const nlohmann::json intended = without_names(held_);
    const auto timeouts = [](const AuditedPool& pool) { return pool.file.value("timeouts", Json()); };
    try {
      Patch patch(configuration());
      for (const auto& [source, values] : by_source) framework_->write(values, *source, patch);
      changes.patch_folder = stage_.project ? stage_.project->root() : stage_.file.parent_path();
      const std::string diff = patch.as_diff(changes.patch_folder);
      if (has_match(diff, R"(--- a/\.\./)"))
        throw Error("a file that it would change is outside {}", shown(changes.patch_folder));
      stage_.set_up(patch.edits());
      framework_->read_again();
      read_pools({}, framework_->make_pools({}));
      if (without_names(held_) != intended || !std::ranges::equal(pools, proposed, {}, timeouts, timeouts))
        throw Error("the patched files were not read as intended");
      changes.patch = diff;
    } catch (const Error& problem) {
      changes.notes.push_back(
          fmt::format("there is no patch, so set those keys yourself: {}", problem.what()));
    }
    pools = proposed;
  }

  AuditOptions options_;
  Stage stage_;
  std::unique_ptr<Framework> framework_;
  const std::vector<DataSource>& sources_;
  /// By data source: what it holds without any change, and now.
  Json original_;
  Json held_;
  /// Likewise: what its libraries take, and its pool with nothing of its configuration.
  std::map<std::string, Json> names_;
  std::map<std::string, AuditedPool> bare_;
  std::vector<ConfigChange> wanted_;
  Names remarks_;
};

}  // namespace

std::unique_ptr<AuditedFile> open_java_application(const Path& named, const AuditOptions& options) {
  return std::make_unique<AuditedApplication>(named, options);
}

}  // namespace poolchaos
