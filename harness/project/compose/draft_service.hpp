#pragma once

#include "harness/project/compose/draft.hpp"

namespace poolchaos {

struct DraftRequest {
  Path project;
  /// By default those that Compose would read there.
  std::vector<Path> compose_files;
  /// The one under test, if the choice is not left open.
  std::string service;
  /// Where requests come from; each may be empty.
  Path openapi;
  Path har;
  /// Where the file is to be, since its paths start there.
  Path out;
};

/// Drafts a service file from a project's compose files, or else a short starter. It runs nothing of the
/// project's. `source` gets words for where it came from.
Draft draft_service(const DraftRequest& request, std::string& source);

}  // namespace poolchaos
