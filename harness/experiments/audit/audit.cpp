#include "harness/experiments/audit/audit.hpp"

#include <algorithm>

#include "harness/experiments/audit/proposal.hpp"
#include "harness/host/run_folder.hpp"
#include "harness/host/stored_runs.hpp"
#include "harness/os/interrupt.hpp"
#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {
namespace {

constexpr int kMostRounds = 6;
const LabOptions kLab{.start_limit = 2min};

bool is_alike(const AuditedPool& one, const AuditedPool& other) {
  const auto nameless = [](Json file) {
    if (file.contains("settings")) file["settings"].erase("poolName");
    return file;
  };
  return one.engine == other.engine && nameless(one.file) == nameless(other.file);
}

/// Its versions, its timeouts, and the verdict of each scenario.
std::string how_it_fails(const std::vector<GateRun>& gate) {
  Json traits = Json::array();
  for (const GateRun& run : gate) {
    for (const char* trait : {"/driver/versions", "/effective/timeouts", "/verdict"})
      traits.push_back(
          run.report.result.is_null() ? Json() : run.report.result.value(Json::json_pointer(trait), Json()));
  }
  return nlohmann::json(traits).dump();
}

class Auditor {
 public:
  Auditor(const AuditRequest& request, const AuditProgress& progress)
      : request_(request),
        progress_(progress),
        trials_(request.out / kExperimentsFolder, {kLab, request.warp, request.jobs}) {}

  Audit make() {
    try {
      read();
      if (request_.is_dry_run) return found_;
      remove_earlier_proposals();
      run_and_mend();
    } catch (const Interrupted& interrupted) {
      if (request_.is_dry_run) throw;
      found_.interrupted_by = interrupted.signal;
    }
    attach_experiments();
    return found_;
  }

 private:
  void read() {
    const Path& named = request_.named;
    const bool is_java = is_directory(named) || is_spring_file(named) || is_xml_file(named);
    file_ = (is_java ? open_java_application : open_pool_file)(named, request_.options);
    require_writable_folder(request_.out);
    for (const AuditedPool& pool : file_->pools) add_source(pool);
    found_.not_audited = file_->not_audited;
    progress_.on_read(*file_);
  }

  /// The latest run of each of the gate's scenarios on one data source.
  using Gate = std::vector<GateRun>;

  /// Those that were made on its pool as it now is.
  std::vector<RunReport> reports_of(size_t source, const Gate& gate) const {
    std::vector<RunReport> reports;
    for (const GateRun& run : gate) {
      if (run.pool_file == file_->pools[source].file) reports.push_back(run.report);
    }
    return reports;
  }

  static bool broke_off(const Gate& gate) {
    return std::ranges::any_of(
        gate, [](const GateRun& run) { return !run.report.error.empty() || run.report.interrupted_by != 0; });
  }

  /// Each goes with the run of its scenario that its data source began with.
  void attach_experiments() {
    for (RunReport& experiment : load_experiments(request_.out)) {
      RunReport* owner = nullptr;
      for (SourceAudit& source : found_.sources) {
        const auto run = std::ranges::find(source.before, experiment.scenario, &RunReport::scenario);
        if (run == source.before.end() || run->result.is_null()) continue;
        const bool is_its_own =
            experiment.pool == run->pool || experiment.pool == replaced(run->pool, "before", "after");
        if (owner == nullptr || is_its_own) owner = &*run;
      }
      if (owner != nullptr) owner->experiments.push_back(std::move(experiment));
    }
  }

  static bool any_run(const GateRun& /*run*/) { return true; }

  void run_and_mend() {
    std::vector<Gate> gates(found_.sources.size());
    for (size_t i = 0; i < gates.size(); ++i) {
      if (!found_.sources[i].same_as.empty()) continue;
      run_gate(i, "before", any_run, gates[i]);
      found_.sources[i].before = reports_of(i, gates[i]);
      if (broke_off(gates[i])) return;
    }
    Names notes;
    for (size_t i = 0; i < gates.size(); ++i) {
      for (const std::string& note : mend(i, gates[i])) {
        if (!contains(notes, note)) notes.push_back(note);
      }
      if (!broke_off(gates[i])) continue;
      found_.sources[i].after = reports_of(i, gates[i]);
      return;
    }
    if (!patches_.empty()) store(file_->changes());
    found_.changes.notes.insert(found_.changes.notes.end(), notes.begin(), notes.end());
    for (size_t i = 0; i < gates.size(); ++i) {
      if (gates[i].empty() || found_.sources[i].pool.file == file_->pools[i].file) continue;
      // A key that was changed for a later data source may bear on this one.
      run_gate(i, "after", any_run, gates[i]);
      found_.sources[i].after = reports_of(i, gates[i]);
      if (broke_off(gates[i])) return;
    }
  }

  /// Gives the proposal's notes.
  Names mend(size_t source, Gate& gate) {
    const std::string name = found_.sources[source].pool.name;
    if (gate.empty()) return {};
    Proposal proposal(
        trials_, [this, name](const Json& patch) { return file_->can_take(name, patch); },
        progress_.on_proof);
    const auto try_out = [&] {
      for (const SourceAudit& each : found_.sources) {
        if (each.pool.name == name || each.same_as == name) patches_[each.pool.name] = proposal.patch();
      }
      file_->try_out(patches_);
    };
    const std::string manner = how_it_fails(gate);
    if (const auto alike = mended_.find(manner); alike != mended_.end()) {
      proposal.start_from(alike->second.second, alike->second.first);
      if (!proposal.patch().empty()) try_out();
    }
    const auto may_mend = [&](const GateRun& run) { return proposal.may_mend(run); };
    for (int round = 0; round < kMostRounds; ++round) {
      run_gate(source, "after", may_mend, gate);
      if (!broke_off(gate) && std::ranges::none_of(gate, may_mend)) run_gate(source, "after", any_run, gate);
      std::vector<GateRun> failing;
      std::ranges::copy_if(gate, std::back_inserter(failing), may_mend);
      if (broke_off(gate) || !proposal.add_round(failing)) break;
      try_out();
    }
    mended_.emplace(manner, std::pair(name, proposal));
    found_.sources[source].proofs = proposal.proofs();
    return proposal.notes(gate);
  }

  /// As a pool's name, and a file's.
  static std::string plain(std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char each) { return std::isalnum(each) == 0 && each != '_'; }, '-');
    return name;
  }

  void add_source(const AuditedPool& pool) {
    SourceAudit source{pool};
    const auto same = std::ranges::find_if(
        found_.sources, [&](const SourceAudit& each) { return is_alike(each.pool, pool); });
    if (same != found_.sources.end()) source.same_as = same->pool.name;
    if (request_.is_dry_run) {
      source.pool_file = request_.out / "pools" / (plain(pool.name) + ".json");
      make_directories(source.pool_file.parent_path());
      if (!pool.assumed.empty()) source.pool.file["libraries"].update(pool.assumed);
      const Json& file = source.pool.file;
      if (!is_the_input(source.pool_file))
        write_whole(source.pool_file, to_text(Secrets(file).hide_in(file), 2) + "\n");
    }
    found_.sources.push_back(source);
  }

  bool is_the_input(const Path& file) const {
    std::error_code absent;
    return equivalent(request_.named, file, absent);
  }

  /// An earlier proposal may itself be what is audited.
  Path proposal_file(const std::string& extension) const {
    const Path usual = request_.out / ("proposed" + extension);
    return is_the_input(usual) ? request_.out / ("proposed-again" + extension) : usual;
  }

  void remove_earlier_proposals() const {
    for (const char* extension : {".yml", ".yaml", ".properties", ".xml", ".json", ".patch"})
      std::filesystem::remove(proposal_file(extension));
    remove_all(request_.out / kExperimentsFolder);
  }

  void store(const Changes& changes) {
    found_.changes = changes;
    if (!changes.text.empty())
      write_whole(found_.proposal_file = proposal_file(changes.extension), changes.text);
    if (!changes.patch.empty()) write_whole(found_.patch_file = proposal_file(".patch"), changes.patch);
  }

  /// Makes those of the wanted runs that have not been made on the pool as it now is.
  void run_gate(size_t source, const std::string& when, const std::function<bool(const GateRun&)>& is_wanted,
                Gate& gate) const {
    const AuditedPool& pool = file_->pools[source];
    const bool is_primary = source == 0;
    const auto all = plan_runs(
        {.inputs = {bundled_folder(request_.gate)},
         .pools = {pool_named(is_primary ? when : when + "-" + plain(pool.name), pool.file, request_.named)},
         .overrides = {{"hang_budget", fmt::format("{}ms", to_milliseconds(request_.budgets.hang))},
                       {"recovery_budget", fmt::format("{}ms", to_milliseconds(request_.budgets.recovery))}},
         .seed = request_.seed,
         .engine = pool.engine,
         .out = request_.out});
    gate.resize(all.size());
    std::vector<size_t> places;
    std::vector<PlannedRun> runs;
    for (size_t i = 0; i < all.size(); ++i) {
      if (gate[i].pool_file == pool.file || !is_wanted(gate[i])) continue;
      places.push_back(i);
      runs.push_back(all[i]);
    }
    if (runs.empty()) return;
    progress_.on_gate(runs.front().pool_name, runs.size());
    const Follower follow = [&](const PlannedRun& /*run*/) { return Progress{.on_end = progress_.on_run}; };
    const auto reports = run_batch(runs, kLab, request_.warp, request_.jobs, follow, /*stops_at_error=*/true);
    progress_.on_gate_end(reports);
    for (size_t i = 0; i < reports.size(); ++i) gate[places[i]] = {runs[i], reports[i], pool.file};
  }

  const AuditRequest& request_;
  const AuditProgress& progress_;
  Trials trials_;
  std::unique_ptr<AuditedFile> file_;
  /// By data source.
  std::map<std::string, Json> patches_;
  /// By how it failed, the first data source and its proposal.
  std::map<std::string, std::pair<std::string, Proposal>> mended_;
  Audit found_;
};

}  // namespace

Audit audit(const AuditRequest& request, const AuditProgress& progress) {
  return Auditor(request, progress).make();
}

}  // namespace poolchaos
