// Active Record runs on the gems that the machine has, since its connectors need a compiler and headers to
// install.

#include "harness/base/error.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/digest.hpp"
#include "harness/os/process.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {
namespace {

/// Those of the gems that it lacks. Each is a name, or "NAME:VERSION".
std::string missing_gems(const Path& ruby, const Names& gems) {
  Names probe{
      ruby, "-W0", "-e",
      "print ARGV.select { |gem| Gem::Specification.find_all_by_name(*gem.split(':')).empty? }.join(' ')"};
  probe.insert(probe.end(), gems.begin(), gems.end());
  return trimmed(run_to_end({.arguments = probe}, 1min));
}

Path ruby_with(const Names& gems) {
  const auto objection = [&](const Path& ruby) {
    const std::string missing = missing_gems(ruby, gems);
    return missing.empty() ? missing : "it lacks " + missing;
  };
  return require_tool({"ruby",
                       "POOLCHAOS_RUBY",
                       "ruby",
                       {},
                       objection,
                       "install Ruby 3 and run `gem install " + join(gems, " ") + "`"});
}

}  // namespace

Path find_ruby() {
  return ruby_with({"activerecord"});
}

Names ruby_command(const Pool& pool, const std::string& engine, const Path& /*cache*/) {
  const std::string connector = pool.connector_for(engine);
  const Names known{"activerecord", "mysql2", "pg"};
  Names pinned;
  for (const auto& [name, version] : pool.libraries) {
    if (!contains(known, name))
      throw Error(R"({}: {} uses no library "{}"; {})", pool.where, pool.driver, name, suggest(name, known));
    if (name == "activerecord" || name == connector) pinned.push_back(fmt::format("{}:{}", name, version));
  }
  const Path ruby = ruby_with({"activerecord", connector});
  if (const std::string missing = pinned.empty() ? "" : missing_gems(ruby, pinned); !missing.empty())
    throw Error("{}: libraries: {} does not have that version; run `gem install {}`", pool.where,
                ruby.string(), missing);
  Names command{ruby, driver_sources("ruby") / "main.rb", connector};
  command.insert(command.end(), pinned.begin(), pinned.end());
  // A saved machine goes by its driver's command, and must not outlive a change to the sources.
  command.insert(command.begin() + 2, cache_key(build_inputs(driver_sources("ruby"), pool)));
  return command;
}

}  // namespace poolchaos
