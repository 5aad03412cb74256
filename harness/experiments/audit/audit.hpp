#pragma once

#include "harness/experiments/audit/audited_file.hpp"
#include "harness/host/supervisor.hpp"

namespace poolchaos {

struct AuditRequest {
  Path file;
  AuditOptions options;
  Budgets budgets;
  WarpOptions warp;
  /// The bundled folder of scenarios.
  std::string gate;
  std::optional<long long> seed;
  size_t jobs = 1;
  Path out;
};

/// How an audit is followed, in this order. The gate comes again after a proposal.
struct AuditProgress {
  std::function<void(const Pool& pool, const AuditedFile& file)> on_read;
  std::function<void(size_t runs)> on_gate;
  std::function<void(const RunReport& run)> on_run;
  std::function<void(const std::vector<RunReport>& runs, bool is_proposal)> on_gate_end;
  std::function<void(const Path& file, const std::string& changes, const Names& notes)> on_proposal;
};

struct Audit {
  std::vector<RunReport> before;
  /// Empty if nothing was proposed.
  std::vector<RunReport> after;
};

/// Runs the file's pool through the gate and, if it exceeds a budget, proposes changes and runs those too.
Audit audit(const AuditRequest& request, const AuditProgress& progress);

}  // namespace poolchaos
