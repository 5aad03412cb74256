#include "harness/host/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <set>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/host/machines/warp/qemu.hpp"
#include "harness/job/guest_contract.hpp"
#include "harness/os/own_files.hpp"
#include "harness/result/result_file.hpp"
#include "harness/scenario/params.hpp"
#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {
namespace {

constexpr const char* kUnfinished = "unfinished.run";
constexpr const char* kEarlierInPart = ".earlier.run";

bool is_run_output(const std::string& name) {
  static const Names kOutputs{"result.json",    "timeline.json", "history.jsonl", "capture.pcap",
                              "driver.log",     "lab.log",       "console.log",   "program.log",
                              "replay.json",    "scenario.json", "pool.json",     kFixedPoolFile,
                              kTradeOffPoolFile};
  return contains(kOutputs, name) || (name.starts_with("server-") && name.ends_with(".log"));
}

/// A run makes its history before its other files, and it is the last to go.
bool is_a_runs_folder(const Path& folder) {
  const Path history = folder / "history.jsonl";
  return (is_regular_file(history) && (is_empty(history) || begins_with_mark(history, R"(,"event":")"))) ||
         (exists(folder / "pool.json") && is_regular_file(folder / "result.json") &&
          read_file(folder / "result.json").find(R"("as_expected":)") != std::string::npos);
}

/// The files that a new run in that folder replaces or removes. Throws at one that no run wrote.
std::vector<Path> own_files_in(const Path& folder, bool is_emptied) {
  std::vector<Path> files;
  if (!is_directory(folder)) return files;
  const bool is_a_runs = is_a_runs_folder(folder);
  for (const Path& path : std::set<Path>(std::filesystem::directory_iterator(folder), {})) {
    const std::string name = path.filename();
    // What a kill leaves of a file that was being written, or of a folder that was being set aside.
    const bool is_partial = name == kChangesFile || name == kEarlierInPart ||
                            (name.starts_with('.') && is_run_output(path.stem().string().substr(1)));
    if (is_partial && is_a_runs) continue;
    if (!is_emptied && !is_run_output(name) &&
        !contains({kExperimentsFolder, kTurnsFolder, kEarlierFolder, kUnfinished}, name))
      continue;
    if (is_directory(symlink_status(path)) && !is_run_output(name)) {
      std::ranges::copy(own_files_in(path, true), std::back_inserter(files));
    } else if (is_a_runs && is_run_output(name)) {
      files.push_back(path);
    } else {
      refuse_to_replace(path);
    }
  }
  return files;
}

bool was_judged(const Path& result_file) {
  const auto result = read_result_if_whole(result_file);
  return result && !result->not_judged;
}

/// Takes a folder of a run's files away in one step.
void discard_aside(const Path& aside) {
  if (!exists(aside)) return;
  const Path partial = aside.parent_path() / kEarlierInPart;
  remove_all(partial);
  rename(aside, partial);
  remove_all(partial);
}

void link_aside(const std::vector<Path>& files, const Path& aside) {
  discard_aside(aside);
  const Path partial = aside.parent_path() / kEarlierInPart;
  remove_all(partial);
  make_directories(partial);
  for (const Path& file : files) {
    // Some file systems that are shared with a container have no links.
    if (::link(file.c_str(), (partial / file.filename()).c_str()) != 0)
      copy_file(file, partial / file.filename());
  }
  rename(partial, aside);
}

/// The folder must be locked. What gave no result never displaces what did.
void clear_run_folder(const Path& folder) {
  std::vector<Path> files = own_files_in(folder, false);
  std::erase_if(files, [&](const Path& file) { return file != folder / file.filename(); });
  const Path result = folder / "result.json";
  if (exists(result) && (!exists(folder / kEarlierFolder) || was_judged(result))) {
    link_aside(files, folder / kEarlierFolder);
  } else if (exists(folder / "history.jsonl")) {
    link_aside(files, folder / kUnfinished);
  }
  // The result goes first, so that it is never there without the rest.
  std::ranges::sort(files, {}, [](const Path& file) {
    return std::pair(file.filename() != "result.json", file.filename() == "history.jsonl");
  });
  for (const Path& file : files) checked(::unlink(file.c_str()), "replace " + file.string());
  for (const char* part : {kExperimentsFolder, kTurnsFolder, kChangesFile}) remove_all(folder / part);
}

}  // namespace

void claim_run_folder(const PlannedRun& run) {
  for (const Path& file : own_files_in(run.folder, false)) {
    if (!was_read_as_input(file)) continue;
    // A stored run may be made again in its place, which writes the same files.
    const Json source = run.scenario ? run.scenario->source.json() : Json::object();
    const Json stored = Secrets(source, run.secrets).hide_in(source);
    const std::string text = read_file(file);
    const Json given = Json::parse(text, nullptr, false);
    const auto is_written_as = [&](const Json& value) {
      return nlohmann::json(given) == nlohmann::json(value);
    };
    if (!run.scenario || text != to_text(given, 2) + "\n" ||
        !(is_written_as(runnable_by_itself(stored)) || is_written_as(stored.at("pools").front())))
      throw Error("{} is an input of this run, which would replace it; choose another place with --out",
                  file.lexically_normal().string());
  }
}

void claim_folder_of_runs(const Path& folder) {
  if (is_taken(folder) && !is_directory(symlink_status(folder))) refuse_to_replace(folder);
  own_files_in(folder, true);
}

bool holds_earlier_run(const Path& folder) {
  return contains({kEarlierFolder, kUnfinished, kEarlierInPart}, folder.filename().string());
}

void set_earlier_run_aside(const Path& folder) {
  if (!is_directory(folder)) return;
  const FolderLock lock(folder);
  clear_run_folder(folder);
}

void copy_run(const Path& from, const Path& to) {
  const FolderLock lock(to);
  // The result is never there beside the files of another run.
  std::filesystem::remove(to / "result.json");
  for (const std::string& name : names_in(from)) {
    if (is_run_output(name) && name != "result.json")
      copy_file(from / name, to / name, std::filesystem::copy_options::overwrite_existing);
  }
  if (exists(from / "result.json")) write_whole(to / "result.json", read_file(from / "result.json"));
}

FolderLock::FolderLock(const Path& folder) : folder_(open_file(folder, O_RDONLY | O_DIRECTORY)) {
  if (::flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another poolchaos is writing {}; wait for it, or choose another folder with --out",
                folder.string());
  }
}

FolderLock::~FolderLock() {
  // Closing would not do: a child that another thread is starting has a copy until it runs its program.
  ::flock(folder_.get(), LOCK_UN);
}

RunFolder::RunFolder(Path path, const Json& resolved_scenario) : path_(std::move(path)) {
  make_directories(path_);
  lock_.emplace(path_);
  clear_run_folder(path_);
  append("history.jsonl", "");
  write_scenario(resolved_scenario);
  write_whole(path_ / "pool.json", to_text(resolved_scenario.at("pools").front(), 2) + "\n");
}

void RunFolder::write_scenario(const Json& resolved_scenario) const {
  write_whole(path_ / "scenario.json", to_text(runnable_by_itself(resolved_scenario), 2) + "\n");
}

void RunFolder::discard_earlier() const {
  for (const char* aside : {kEarlierFolder, kUnfinished}) discard_aside(path_ / aside);
}

void RunFolder::append(const std::string& file, std::string_view bytes) {
  if (!files_.contains(file)) files_[file] = open_file(path_ / file, O_WRONLY | O_CREAT | O_TRUNC);
  write_all(files_[file].get(), bytes, path_ / file);
}

std::string end_of_log(const Path& log) {
  constexpr size_t kLinesShown = 15;
  const std::string tail = exists(log) ? last_lines(up_to_panic(read_file(log)), kLinesShown) : "";
  return tail.empty() ? fmt::format("; {} is empty", log.string())
                      : fmt::format("; {} ends:{}", log.string(), tail);
}

}  // namespace poolchaos
