#pragma once

#include <map>
#include <optional>

#include "harness/base/json.hpp"

// What the audit of a service has found. docs/service-audit.md has the meanings.
namespace poolchaos {

/// How a request fared in one run, from the best to the worst.
enum class Outcome { not_made, fine, errors, stays_down, hangs };

/// A row of the table: one failure of one dependency.
struct Exposure {
  std::string dependency;
  std::string scenario;
  /// By request.
  std::map<std::string, Outcome> outcomes;
};

struct SourceLine {
  /// From the service's folder.
  std::string file;
  int line = 0;

  std::string text() const { return file + ":" + std::to_string(line); }
  bool operator==(const SourceLine&) const = default;
};

/// The failed checks that have one cause.
struct ServiceFinding {
  std::string dependency;
  std::string check;
  std::string kind;
  /// The first is the one that `message` and `diagnosis` tell of.
  Names scenarios;
  std::string message;
  std::string diagnosis;
  /// Those that it broke; of them, those that do not use the dependency; and those that succeed while it
  /// refuses connections.
  Names requests;
  Names bystanders;
  Names optional_for;
  /// Of a hang, the most frequent first: the lines that waited for the dependency and for a pool, and what
  /// was sent.
  std::vector<SourceLine> lines;
  std::vector<SourceLine> pool_lines;
  Names statements;
  /// Whether all of it is among the team's known failures.
  bool is_known = true;
};

struct ServiceAudit {
  /// By request, the dependencies that it reached.
  std::map<std::string, Names> uses;
  std::vector<Exposure> exposures;
  std::vector<ServiceFinding> findings;
};

}  // namespace poolchaos
