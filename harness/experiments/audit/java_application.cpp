#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/experiments/audit/audited_file.hpp"
#include "harness/experiments/audit/wishes.hpp"
#include "harness/experiments/project/lab_pool.hpp"
#include "harness/host/toolchains/jdk.hpp"
#include "harness/host/toolchains/toolchain.hpp"

namespace poolchaos {
namespace {

bool has_own_statement_timeout(const Json& settings) {
  return has_match(to_text(settings), R"re("(default)?queryTimeout":"?(PT)?[1-9]|QueryTimeoutInterceptor)re");
}

/// Not with pgjdbc, whose seconds Druid would take for milliseconds.
bool is_also_a_property(const Wish& wish) {
  return wish.kind == Wish::Kind::setting && contains({"connectTimeout", "socketTimeout"}, wish.name) &&
         wish.source->connector != "postgresql";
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
        stage_(named, options.application.configs, options.application.uses_project),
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
  }

  bool can_take(const std::string& pool, const Json& patch) const override {
    return patch.contains("jvm") || !wishes_of(pool, patch).empty();
  }

  void try_out(const std::map<std::string, Json>& patches) override {
    wishes_.clear();
    remarks_.clear();
    for (const auto& [name, patch] : patches) {
      std::ranges::copy(wishes_of(name, patch), std::back_inserter(wishes_));
      if (patch.contains("jvm")) dns_ttl_ = parse_duration(patch.at("jvm").at("dns_ttl").get<std::string>());
    }
    const Json held = keep_those_that_work(wishes_, remarks_);
    read_pools(keys_for(wishes_, configuration()), held);
  }

  Changes changes() override {
    Changes changes{.notes = remarks_};
    const NewValues values = keys_for(wishes_, configuration());
    std::tie(changes.text, changes.extension) = framework_->as_text(values);
    changes.text = configuration().without_secrets(changes.text);
    if (dns_ttl_) {
      const std::string words =
          fmt::format("and in the JVM's java.security: networkaddress.cache.ttl={}", *dns_ttl_ / 1s);
      changes.text += changes.extension == ".xml" ? "<!-- " + words + " -->\n" : "# " + words + "\n";
    }
    if (!values.empty()) write_patch(wishes_, changes);
    return changes;
  }

 private:
  const Configuration& configuration() const { return framework_->configuration(); }

  std::vector<Wish> wishes_of(const std::string& pool, const Json& patch) const {
    return wishes_for(patch, *framework_, *std::ranges::find(sources_, pool, &DataSource::name),
                      names_.at(pool));
  }

  /// With its libraries, and nothing of its configuration.
  void add_bare_pool(const DataSource& source) {
    AuditedPool pool{source.name,
                     {{"version", 1}, {"driver", source.pool->driver}, {"connector", source.connector}},
                     options_.application.hints.engine};
    pool.notes = source.notes;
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

  void add_framework_timeouts(AuditedPool& pool, const NewValues& changes) const {
    FrameworkTimeouts limits = framework_->timeouts();
    for (const auto& [key, unit] : limits.statement_keys) {
      if (changes.contains(key)) limits.statement = std::stoll(changes.at(key)) * unit;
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
      if (dns_ttl_) pool.file["jvm"]["dns_ttl"] = written(*dns_ttl_);
      LabPool lab = to_lab_pool(configuration(), source, held.at(source.name), names_.at(source.name));
      if (pools.empty()) framework_->list_stray_keys(names_.at(source.name), lab.left_out);
      pool.file.update(lab.file);
      pool.left_out = lab.left_out;
      for (std::string& each : pool.left_out.notable) each = configuration().without_secrets(each);
      add_framework_timeouts(pool, changes);
      pools.push_back(pool);
    }
  }

  bool is_granted(const Wish& wish, const Json& held) const {
    const DataSource& source = *wish.source;
    const Json& pool = held.at(source.name);
    const Json& names = names_.at(source.name);
    if (wish.kind == Wish::Kind::key) return true;
    if (wish.kind == Wish::Kind::setting) {
      const Json value = held_setting(pool.at("settings"), wish.name, names);
      const bool is_duration = value.is_string() && wish.value.is_number();
      return is_duration ? value != held_setting(original_.at(source.name).at("settings"), wish.name, names)
                         : value == wish.value;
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
           file.value("connection", Json::object()).value(wish.name, Json()) == wish.value;
  }

  /// Null if the application would not start with them.
  Json pools_with(const std::vector<Wish>& wishes) {
    try {
      return framework_->make_pools(keys_for(wishes, configuration()));
    } catch (const Error&) {
      return nullptr;
    }
  }

  /// Gives what the pools then hold.
  Json keep_those_that_work(std::vector<Wish>& wishes, Names& remarks) {
    Json held = pools_with(wishes);
    if (held.is_null()) {
      std::vector<Wish> kept;
      for (const Wish& wish : wishes) {
        kept.push_back(wish);
        if (!pools_with(kept).is_null()) continue;
        remarks.push_back(fmt::format("{} is left as it is: with {} the application would not start",
                                      wish.name, to_text(wish.value)));
        kept.pop_back();
      }
      wishes = kept;
      held = pools_with(wishes);
    }
    bool has_moved = false;
    std::vector<Wish> kept;
    for (Wish& wish : wishes) {
      if (is_granted(wish, held)) {
        kept.push_back(wish);
      } else if (wish.kind == Wish::Kind::property || is_also_a_property(wish)) {
        wish.kind = wish.kind == Wish::Kind::setting ? Wish::Kind::property : Wish::Kind::property_in_url;
        kept.push_back(wish);
        has_moved = true;
      } else {
        remarks.push_back(
            fmt::format("no key of this application's sets {}; set it to {} where the {} is made", wish.name,
                        to_text(wish.value), wish.kind == Wish::Kind::setting ? "pool" : "URL"));
      }
    }
    const bool is_settled = !has_moved && kept.size() == wishes.size();
    wishes = kept;
    return is_settled ? held : keep_those_that_work(wishes, remarks);
  }

  /// It counts only if the patched files, built and read again, give the very pools that were proposed.
  void write_patch(const std::vector<Wish>& wishes, Changes& changes) {
    const std::vector<AuditedPool> proposed = pools;
    const nlohmann::json intended = without_names(held_);
    const auto timeouts = [](const AuditedPool& pool) { return pool.file.value("timeouts", Json()); };
    try {
      Patch patch(configuration());
      NewValues written;
      for (const DataSource& source : sources_) {
        std::vector<Wish> own;
        std::ranges::copy_if(wishes, std::back_inserter(own),
                             [&](const Wish& each) { return each.source == &source; });
        NewValues values = keys_for(own, configuration());
        std::erase_if(values, [&](const auto& each) { return !written.insert(each).second; });
        if (!values.empty()) framework_->write(values, source, patch);
      }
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
  std::vector<Wish> wishes_;
  Names remarks_;
  /// As proposed.
  std::optional<Duration> dns_ttl_;
};

}  // namespace

std::unique_ptr<AuditedFile> open_java_application(const Path& named, const AuditOptions& options) {
  return std::make_unique<AuditedApplication>(named, options);
}

}  // namespace poolchaos
