#pragma once

#include "harness/project/framework.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {

/// What the command line adds to a file under audit.
struct AuditOptions {
  ApplicationOptions application;
  /// As a pool file's `jvm.dns_ttl`.
  std::optional<std::string> dns_ttl;
  /// As its `jvm.version`.
  std::optional<long long> java;
};

/// One data source.
struct AuditedPool {
  std::string name;
  /// As a pool file.
  Json file;
  std::string engine;
  /// The `libraries` that it runs on only because nothing showed which the application has.
  Json assumed = Json::object();
  /// Why it does not run on the project's Java; empty if it does, or if there is no project.
  std::string other_java;
  /// How it was understood, and what in it was left out.
  Names notes;
  LeftOut left_out;
  /// Whether it may be meant for a read-only server, so that a change which refuses one could take it down.
  bool may_be_a_replicas = false;
};

/// Proposals, as the user's files take them.
struct Changes {
  /// In the file's own syntax; empty if none could be made.
  std::string text;
  std::string extension;
  /// For `git apply` in `patch_folder`; empty if there is none.
  std::string patch;
  Path patch_folder;
  Names notes;
};

/// A user's file or project that describes pools. Nothing that it names is ever contacted.
class AuditedFile {
 public:
  virtual ~AuditedFile() = default;

  /// Whether the file has a way to say any of that merge patch of the pool's file.
  virtual bool can_take(const std::string& pool, const Json& patch) const = 0;
  /// Takes on such patches, by the pools' names, in place of any earlier ones. `pools` then come from reading
  /// the result.
  virtual void try_out(const std::map<std::string, Json>& patches) = 0;
  /// What was last tried out. It ends the trying.
  virtual Changes changes() = 0;

  /// The primary first.
  std::vector<AuditedPool> pools;
  /// The data sources that no pool here stands for, each with the reason.
  std::vector<std::pair<std::string, std::string>> not_audited;
  Names notes;
};

/// These two choose the server's engine, if `options` does not.
std::unique_ptr<AuditedFile> open_java_application(const Path& named, const AuditOptions& options);
std::unique_ptr<AuditedFile> open_pool_file(const Path& file, const AuditOptions& options);

/// Puts `libraries`, `dns_ttl` and `java` in a pool file.
void apply_options(const AuditOptions& options, Json& pool_file);

/// Reads the file of a pool that came from `origin`.
Pool pool_named(const std::string& name, Json file, const Path& origin);

}  // namespace poolchaos
