#include "harness/host/inherited_variables.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "harness/base/passwords.hpp"
#include "harness/job/account.hpp"
#include "harness/scenario/service/app.hpp"

namespace poolchaos {
namespace {

struct VariableFamily {
  Names patterns;
  /// The bundled drivers that obey them, by ecosystem. A command or a program may obey any.
  Names ecosystems;
};

const std::vector<VariableFamily> kVariableFamilies{
    {{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}, {"jdbc", "jvm"}},
    {{"GODEBUG", "GOMAXPROCS", "GOGC", "GOMEMLIMIT"}, {"go"}},
    {{"NODE_*", "UV_THREADPOOL_SIZE", "UV_USE_IO_URING"}, {"node"}},
    {{"RUBYOPT", "RUBYLIB", "RUBY_GC_*"}, {"ruby"}},
    // The bundled driver runs isolated from these.
    {{"PYTHON*"}, {}},
    {{"PG*"}, {"reference", "go", "python", "node", "ruby"}},
    {{"MYSQL_*", "MARIADB_*", "LIBMYSQL_*"}, {"reference"}},
    {{"OPENSSL_CONF"}, {"reference", "python", "node", "ruby"}},
    {{"LD_PRELOAD", "LD_LIBRARY_PATH", "LD_AUDIT", "GLIBC_TUNABLES", "MALLOC_*"},
     {"reference", "jdbc", "jvm", "python", "node", "ruby"}},
};

/// Container images set these, and they have no bearing on a pool.
const Names kHarmlessVariables{
    "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHON_VERSION", "PYTHON_SHA256",
    "NODE_VERSION",     "NODE_EXTRA_CA_CERTS",     "PGDATA",         "PG_MAJOR",
    "PG_VERSION"};

const VariableFamily* family_of(const std::string& name) {
  for (const VariableFamily& family : kVariableFamilies) {
    for (const std::string& pattern : family.patterns) {
      if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return &family;
    }
  }
  return nullptr;
}

bool may_obey(const Pool& pool, const VariableFamily& family) {
  return !pool.command.empty() ||
         contains(family.ecosystems, pool.ecosystem.empty() ? pool.driver : pool.ecosystem);
}

}  // namespace

InheritedVariables::InheritedVariables(const Scenario& scenario) {
  const Pool& pool = scenario.pools.front();
  std::map<std::string, std::string> inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string assignment = *entry;
    const size_t equals = assignment.find('=');
    if (equals != std::string::npos && equals + 1 < assignment.size())
      inherited.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  if (scenario.subject().reads_variables) {
    for (const auto& replaced_variable : database_variables(scenario))
      inherited.erase(replaced_variable.first);
  }
  if (scenario.app) {
    for (const auto& replaced_variable : scenario.app->launch.environment)
      inherited.erase(replaced_variable.first);
    if (!scenario.app->launch.image.empty()) inherited.clear();
  }
  for (const auto& [name, value] : inherited) {
    const VariableFamily* family = family_of(name);
    if (family == nullptr) continue;
    values_[name] = is_secret_variable(name, value) ? kHidden : value;
    if (may_obey(pool, *family) && !contains(kHarmlessVariables, name)) obeyed_.push_back(name);
  }
}

void InheritedVariables::add_to(Json& start) const {
  start["environment"] = values_;
  if (obeyed_.empty()) return;
  start["warnings"].push_back(fmt::format(
      "the environment sets {}, which may change how the pool behaves; see \"environment\" in result.json",
      join(obeyed_)));
}

}  // namespace poolchaos
