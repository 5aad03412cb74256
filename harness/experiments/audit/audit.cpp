#include "harness/experiments/audit/audit.hpp"

namespace poolchaos {
namespace {

/// An earlier proposal may itself be what is audited.
Path proposal_file(const AuditRequest& request) {
  const auto named = [&](const char* stem) {
    return request.out / (stem + request.file.extension().string());
  };
  std::error_code absent;
  return named(equivalent(request.file, named("proposed"), absent) ? "proposed-again" : "proposed");
}

}  // namespace

Audit audit(const AuditRequest& request, const AuditProgress& progress) {
  const auto file =
      (is_spring_file(request.file) ? open_spring_file : open_pool_file)(request.file, request.options);
  require_writable_folder(request.out);
  const auto run_gate = [&](const Pool& pool, bool is_proposal) {
    const auto runs = plan_runs(
        {.inputs = {bundled_folder(request.gate)},
         .pools = {pool},
         .overrides = {{"hang_budget", fmt::format("{}ms", to_milliseconds(request.budgets.hang))},
                       {"recovery_budget", fmt::format("{}ms", to_milliseconds(request.budgets.recovery))}},
         .seed = request.seed,
         .engine = file->engine,
         .out = request.out});
    progress.on_gate(runs.size());
    const Follower follow = [&](const PlannedRun& /*run*/) { return Progress{.on_end = progress.on_run}; };
    auto reports =
        run_batch(runs, {.start_limit = 2min}, request.warp, request.jobs, follow, /*stops_at_error=*/true);
    progress.on_gate_end(reports, is_proposal);
    return reports;
  };
  const Pool pool = file->pool("before");
  progress.on_read(pool, *file);
  file->notes.clear();
  std::filesystem::remove(proposal_file(request));
  Audit found{run_gate(pool, false)};
  const Proposal proposal = exit_status(found.before) == 1
                                ? propose(pool, file->engine, found.before, request.budgets)
                                : Proposal();
  if (proposal.empty()) return found;
  const std::string changes = file->change(proposal);
  write_whole(proposal_file(request), changes);
  progress.on_proposal(proposal_file(request), changes, file->notes);
  found.after = run_gate(file->pool("after"), true);
  return found;
}

}  // namespace poolchaos
