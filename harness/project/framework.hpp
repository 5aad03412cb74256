#pragma once

#include "harness/base/time.hpp"
#include "harness/project/data_source.hpp"
#include "harness/project/migrations.hpp"
#include "harness/project/patch.hpp"

namespace poolchaos {

/// What the command line adds to an application's own configuration.
struct ApplicationOptions {
  Names profiles;
  std::map<std::string, std::string> properties;
  std::vector<Path> configs;
  bool uses_project = true;
  DataSourceHints hints;
  /// Versions in place of the project's or the assumed ones.
  std::map<std::string, std::string> libraries;
};

/// The limits that frameworks, rather than the pool, put on an application's statements.
struct FrameworkTimeouts {
  /// Only if every way to the database has one; then the longest.
  std::optional<Duration> statement;
  std::optional<Duration> transaction;
  /// The keys that give `statement`, in seconds.
  Names statement_keys;
  /// Which ways are limited and which are not; empty if none is.
  std::string note;
};

/// What turns the files on a stage into pools.
class Framework {
 public:
  virtual ~Framework() = default;

  virtual const Configuration& configuration() const = 0;
  /// What was read, and what could not be.
  virtual Names notes() const = 0;
  /// By name, what each data source that can be audited holds if the files have `changes` too, as
  /// read_with_spring() gives it. Throws if the application would not start.
  virtual Json make_pools(const NewValues& changes) = 0;
  virtual FrameworkTimeouts timeouts(const DataSource& source) const = 0;
  /// Those that run, or may run, on that data source.
  virtual std::vector<MigrationTool> migration_tools(const DataSource& source) const = 0;
  /// Adds the keys that belong to no pool. `names` are the first one's, from jdbc_names().
  virtual void list_stray_keys(const Json& names, LeftOut& left_out) const = 0;

  /// The keys in the files' own syntax, and the extension of such a file.
  virtual std::pair<std::string, std::string> as_text(const NewValues& values) const = 0;
  virtual void write(const NewValues& values, const DataSource& source, Patch& patch) const = 0;
  /// After the stage has changed.
  virtual void read_again() = 0;

  /// The primary first.
  std::vector<DataSource> sources;
};

std::unique_ptr<Framework> open_spring_boot(const Stage& stage, const ApplicationOptions& options);
/// Any other that the stage has.
std::unique_ptr<Framework> open_declared_pools(const Stage& stage, const ApplicationOptions& options);

}  // namespace poolchaos
