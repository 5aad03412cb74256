#include "harness/host/machines/warp/saved_states.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <random>

#include "harness/job/guest_contract.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/cache_seal.hpp"
#include "harness/os/digest.hpp"
#include "harness/scenario/quantity.hpp"

namespace poolchaos {
namespace {

constexpr const char* kSavedFolder = "machines";
constexpr const char* kLimitVariable = "POOLCHAOS_SAVED_LIMIT";

uintmax_t saved_limit() {
  if (!may_save_machines()) return 0;
  return read_size(Node(Document::of(environment(kLimitVariable).value_or("3GB"), kLimitVariable)));
}

struct SavedState {
  Path folder;
  std::filesystem::file_time_type used;
  uintmax_t size = 0;

  /// It is written last, and removed first.
  Path seal() const { return folder.string() + ".seal"; }

  void discard() const {
    std::error_code gone;
    remove(seal(), gone);
    remove_all(folder, gone);
  }
};

/// The most recently used first. Other processes add and remove them meanwhile.
std::vector<SavedState> list_machines(const Path& folder) {
  std::vector<SavedState> machines;
  std::error_code gone;
  for (const std::string& name : names_in(folder)) {
    if (!is_directory(folder / name, gone)) continue;
    const uintmax_t size = file_size(folder / name / "state", gone);
    const bool has_state = !gone;
    machines.push_back({folder / name, last_write_time(folder / name, gone), has_state ? size : 0});
  }
  std::ranges::sort(machines, std::greater(), &SavedState::used);
  return machines;
}

bool is_whole(const CacheSeal& seal, const Path& seal_file) {
  if (seal.is_untouched()) return true;
  const CacheSeal present = CacheSeal::of(seal.folder);
  if (present.contents == seal.contents) present.write(seal_file);
  return present.contents == seal.contents;
}

bool are_unchanged(const std::string& files_seen) {
  const Names fields = split(files_seen, '\0');
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    const std::string& path = fields[i];
    struct stat status{};
    const std::string stamp = path.ends_with('/')
                                  ? stamp_of(names_in(path))
                                  : stamp_of(::lstat(path.c_str(), &status) == 0 ? &status : nullptr);
    if (stamp != fields[i + 1]) return false;
  }
  return true;
}

/// Whoever is saving it holds a lock, which a killed process does not.
bool was_abandoned(const SavedState& machine) {
  const Fd lock(::open(machine.folder.c_str(), O_RDONLY | O_CLOEXEC));
  return ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 && !exists(machine.seal());
}

}  // namespace

bool may_save_machines() {
  return environment(kLimitVariable) != "0";
}

SavedStates::SavedStates(const Path& cache, Of kind, std::string_view inputs)
    : folder_(cache / (kind == Of::machines ? kSavedFolder : "runs")),
      limit_(kind == Of::machines ? saved_limit() : saved_limit() / 30),
      key_(cache_key(inputs)),
      new_folder_(folder_ / fmt::format("{}-{:08x}", key_, std::random_device()())) {}

std::optional<Path> SavedStates::find() const {
  for (const SavedState& machine : list_machines(folder_)) {
    if (!machine.folder.filename().string().starts_with(key_) || !exists(machine.seal())) continue;
    // So that nobody else takes it for unused.
    ::utimensat(AT_FDCWD, machine.folder.c_str(), nullptr, 0);
    if (const auto seal = CacheSeal::read(machine.seal()); !seal || !is_whole(*seal, machine.seal())) {
      announce(fmt::format("the saved {} {} is damaged, and is being made again",
                           folder_.filename() == kSavedFolder ? "machine" : "run", machine.folder.string()));
    } else if (are_unchanged(read_file(machine.folder / "files"))) {
      return machine.folder / "state";
    }
    machine.discard();
  }
  return std::nullopt;
}

void SavedStates::add(std::string_view files_seen, const std::function<void()>& save) const {
  make_directories(folder_);
  checked(::mkdir(new_folder_.c_str(), S_IRWXU), "make " + new_folder_.string());
  const SavedState added{new_folder_};
  try {
    const Fd lock = open_file(new_folder_, O_RDONLY);
    checked(::flock(lock.get(), LOCK_SH), "lock " + new_folder_.string());
    write_file(new_folder_ / "files", files_seen);
    save();
    CacheSeal::of(new_folder_).write(added.seal());
  } catch (...) {
    added.discard();
    throw;
  }
  // One that was only just found may not have been opened yet.
  const auto just_now = std::filesystem::file_time_type::clock::now() - 2s;
  uintmax_t total = 0;
  for (const SavedState& machine : list_machines(folder_)) {
    total += machine.size;
    if (machine.used < just_now && (total > limit_ || was_abandoned(machine))) machine.discard();
  }
}

std::string describe_saved_machines(const Path& cache) {
  const std::vector<SavedState> machines = list_machines(cache / kSavedFolder);
  uintmax_t total = 0;
  for (const SavedState& machine : machines) total += machine.size;
  return fmt::format("{} in {}, {} MB of at most {} MB ({})", machines.size(),
                     (cache / kSavedFolder).string(), total / 1'000'000, saved_limit() / 1'000'000,
                     kLimitVariable);
}

}  // namespace poolchaos
