#include "harness/run/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/warp/qemu.hpp"

namespace poolchaos {
namespace {

bool is_run_output(const std::string& name) {
  static const Names kOutputs{"result.json", "timeline.json", "history.jsonl", "capture.pcap", "driver.log",
                              "lab.log",     "console.log",   "program.log",   "replay.json"};
  return contains(kOutputs, name) || (name.starts_with("server-") && name.ends_with(".log"));
}

}  // namespace

Fd lock_run_folder(const Path& folder) {
  Fd lock = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another poolchaos is writing {}; wait for it, or choose another folder with --out",
                folder.string());
  }
  return lock;
}

RunFolder::RunFolder(Path path, const Json& resolved_scenario) : path_(std::move(path)) {
  make_directories(path_);
  lock_ = lock_run_folder(path_);
  for (const Path& file : std::vector<Path>(std::filesystem::directory_iterator(path_), {})) {
    if (is_run_output(file.filename())) checked(::unlink(file.c_str()), "replace " + file.string());
  }
  append("history.jsonl", "");
  write_file(path_ / "scenario.json", to_text(resolved_scenario, 2) + "\n");
  write_file(path_ / "pool.json", to_text(resolved_scenario.at("pools").front(), 2) + "\n");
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
