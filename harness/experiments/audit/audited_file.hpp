#pragma once

#include "harness/experiments/audit/proposal.hpp"
#include "harness/experiments/spring/data_source.hpp"

namespace poolchaos {

/// What the command line adds to a file under audit.
struct AuditOptions {
  Names profiles;
  DataSourceHints hints;
  std::map<std::string, std::string> libraries;
  /// As a pool file's `jvm.dns_ttl`.
  std::optional<std::string> dns_ttl;
};

/// A user's file that describes a pool. Nothing that it names is ever contacted.
class AuditedFile {
 public:
  virtual ~AuditedFile() = default;

  /// As it stands, with the changes so far.
  virtual Pool pool(const std::string& name) const = 0;
  /// Takes the changes on, and returns them in the file's own syntax. pool() then comes from reading that.
  virtual std::string change(const Proposal& proposal) = 0;

  std::string engine;
  /// How the file was understood, and what in it was left out.
  Names notes;
  Names ignored;
};

/// These two choose the server's engine, if `options` does not.
std::unique_ptr<AuditedFile> open_spring_file(const Path& file, const AuditOptions& options);
std::unique_ptr<AuditedFile> open_pool_file(const Path& file, const AuditOptions& options);

/// Puts `libraries` and `dns_ttl` in a pool file.
void apply_options(const AuditOptions& options, Json& pool_file);

}  // namespace poolchaos
