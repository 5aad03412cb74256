#include "harness/project/lab_pool.hpp"
#include "harness/project/spring_boot/access_paths.hpp"
#include "harness/project/spring_boot/made_pools.hpp"
#include "harness/project/spring_boot/migration_tools.hpp"

namespace poolchaos {
namespace {

class SpringBoot : public Framework {
 public:
  SpringBoot(const Stage& stage, const ApplicationOptions& options)
      : options_(options), application_(stage, options) {
    sources = find_data_sources(application_, options.hints);
  }

  const Configuration& configuration() const override { return application_.configuration(); }

  Names notes() const override {
    const Configuration& configuration = application_.configuration();
    const Stage& stage = application_.stage();
    Names notes{fmt::format("{} Spring Boot {}{} read {}",
                            stage.project ? "the project's" : "with no project,", application_.boot_version(),
                            stage.project ? "" : " is assumed, and",
                            configuration.files.empty() ? "no file" : join(configuration.files))};
    if (!configuration.active_profiles.empty())
      notes.back() += ", with the profile " + join(configuration.active_profiles, " and ");
    if (!configuration.other_profiles.empty())
      notes.push_back("--profile can also choose " + join(configuration.other_profiles));
    if (!configuration.config_server.empty() && stage.further.empty())
      notes.push_back(fmt::format(
          "what {} holds is missing from this audit; save it in a file, and name that with --config FILE",
          configuration.config_server));
    if (!stage.code.makers.empty())
      notes.push_back(
          fmt::format("a data source is made in {}; what that code sets is missing from this audit",
                      join(stage.code.makers)));
    return notes;
  }

  Json make_pools(const NewValues& changes) override {
    return poolchaos::make_pools(application_, sources, options_.libraries, changes);
  }

  FrameworkTimeouts timeouts(const DataSource& source) const override {
    return framework_timeouts(application_, source);
  }

  std::vector<MigrationTool> migration_tools(const DataSource& source) const override {
    return spring_migration_tools(application_, source);
  }

  void list_stray_keys(const Json& names, LeftOut& left_out) const override {
    if (options_.hints.prefix.empty()) list_stray_spring_keys(configuration(), sources, names, left_out);
  }

  std::pair<std::string, std::string> as_text(const NewValues& values) const override {
    const Path file = anchor_of(sources.front()).file;
    return {write_keys(values, is_yaml_file(file)), file.empty() ? ".properties" : file.extension()};
  }

  void write(const NewValues& values, const DataSource& source, Patch& patch) const override {
    NewValues added;
    for (const auto& [key, value] : values) {
      const Property* property = configuration().find(key);
      property != nullptr ? patch.replace(*property, value) : void(added[key] = value);
    }
    patch.add(added, anchor_of(source));
  }

  void read_again() override { application_.read_configuration(); }

 private:
  /// A key of the data source's in one of the user's files, beside which new ones belong.
  Property anchor_of(const DataSource& source) const {
    const Configuration& configuration = application_.configuration();
    const Property* url = configuration.find(source.url_key);
    if (url != nullptr && !url->file.empty()) return *url;
    for (const std::string& prefix : {source.prefix, std::string()}) {
      for (const auto& [name, property] : configuration.below(prefix)) {
        if (!property->file.empty()) return *property;
      }
    }
    return {.key = source.prefix, .where = "no file"};
  }

  ApplicationOptions options_;
  SpringApplication application_;
};

}  // namespace

std::unique_ptr<Framework> open_spring_boot(const Stage& stage, const ApplicationOptions& options) {
  return std::make_unique<SpringBoot>(stage, options);
}

}  // namespace poolchaos
