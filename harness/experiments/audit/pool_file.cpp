#include "harness/base/error.hpp"
#include "harness/experiments/prove/remedies.hpp"
#include "harness/host/input_files.hpp"
#include "harness/project/audited_file.hpp"
#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {
namespace {

class AuditedPoolFile : public AuditedFile {
 public:
  AuditedPoolFile(const Path& file, const AuditOptions& options) {
    if (kind_of_file(*Document::load(file)) != FileKind::pool)
      throw Error("{}: this is no pool file; `poolchaos run` takes a scenario", file.string());
    const Pool loaded = load_pool(file, Json::object());
    if (!subject_kind(loaded).has_settings)
      throw Error("{}: a program runs under `poolchaos exec`", file.string());
    pools = {{"default", loaded.file,
              !options.application.hints.engine.empty() ? options.application.hints.engine
                                                        : loaded.usual_engine()}};
    apply_options(options, pools.front().file);
    original_ = pools.front().file;
  }

  bool can_take(const std::string& /*pool*/, const Json& /*patch*/) const override { return true; }

  void try_out(const std::map<std::string, Json>& patches) override {
    pools.front().file = applied({{.patch = patches.begin()->second}}, original_);
  }

  Changes changes() override {
    const Json& file = pools.front().file;
    return {to_text(Secrets(file).hide_in(file), 2) + "\n", ".json"};
  }

 private:
  Json original_;
};

}  // namespace

std::unique_ptr<AuditedFile> open_pool_file(const Path& file, const AuditOptions& options) {
  const ApplicationOptions& spring = options.application;
  if (!spring.profiles.empty() || !options.application.hints.prefix.empty() ||
      !options.application.hints.driver.empty())
    throw Error("--profile, --datasource and --driver go with a Java application's file");
  if (!spring.properties.empty() || !spring.configs.empty())
    throw Error("--property and --config go with a Java application's file");
  return std::make_unique<AuditedPoolFile>(file, options);
}

}  // namespace poolchaos
