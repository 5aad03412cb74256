#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/experiments/audit/audited_file.hpp"
#include "harness/host/input_files.hpp"
#include "harness/judge/diagnosis/settings.hpp"
#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {
namespace {

class AuditedPoolFile : public AuditedFile {
 public:
  AuditedPoolFile(const Path& file, const AuditOptions& options) : shown_as_(file) {
    if (!is_pool_file(*Document::load(file)))
      throw Error("{}: this is no pool file; `poolchaos run` takes a scenario", file.string());
    const Pool loaded = load_pool(file, Json::object());
    if (loaded.is_program()) throw Error("{}: a program runs under `poolchaos exec`", file.string());
    file_ = loaded.file;
    apply_options(options, file_);
    engine = !options.hints.engine.empty() ? options.hints.engine : loaded.usual_engine();
  }

  Pool pool(const std::string& name) const override {
    Json named = file_;
    named["name"] = name;
    return read_pool(Node(Document::of(named, shown_as_)), name);
  }

  std::string change(const Proposal& proposal) override {
    const Settings names(pool("any"), engine);
    for (const auto& [layer, length] : proposal.timeouts) {
      file_["timeouts"][layer] = fmt::format("{}s", length / 1s);
      // A timeout may not be given under the library's own name as well.
      for (const char* group : {"settings", "connection"}) {
        if (file_.contains(group) && !names.behind(layer).empty())
          file_[group].erase(names.behind(layer).front());
      }
    }
    if (!proposal.settings.empty()) file_["settings"].update(proposal.settings);
    if (!proposal.connection.empty()) file_["connection"].update(proposal.connection);
    if (proposal.dns_ttl) file_["jvm"]["dns_ttl"] = fmt::format("{}s", *proposal.dns_ttl / 1s);
    return to_text(Secrets(file_).hide_in(file_), 2) + "\n";
  }

 private:
  Path shown_as_;
  Json file_;
};

}  // namespace

std::unique_ptr<AuditedFile> open_pool_file(const Path& file, const AuditOptions& options) {
  if (!options.profiles.empty() || !options.hints.prefix.empty() || !options.hints.driver.empty())
    throw Error("--profile, --datasource and --driver go with a Spring Boot file");
  return std::make_unique<AuditedPoolFile>(file, options);
}

void apply_options(const AuditOptions& options, Json& pool_file) {
  for (const auto& [name, version] : options.libraries) pool_file["libraries"][name] = version;
  if (options.dns_ttl) pool_file["jvm"]["dns_ttl"] = *options.dns_ttl;
}

}  // namespace poolchaos
