#include "harness/project/audited_file.hpp"

#include "harness/scenario/document.hpp"

namespace poolchaos {

void apply_options(const AuditOptions& options, Json& pool_file) {
  for (const auto& [name, version] : options.application.libraries) pool_file["libraries"][name] = version;
  if (options.dns_ttl) pool_file["jvm"]["dns_ttl"] = *options.dns_ttl;
  if (options.java) pool_file["jvm"]["version"] = *options.java;
}

Pool pool_named(const std::string& name, Json file, const Path& origin) {
  file["name"] = name;
  return read_pool(Node(Document::of(file, origin)), name);
}

}  // namespace poolchaos
