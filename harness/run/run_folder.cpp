#include "harness/run/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "harness/base/error.hpp"
#include "harness/warp/qemu.hpp"

namespace poolchaos {
namespace {

bool is_run_output(const std::string& name) {
  static const Names kOutputs{"result.json", "history.jsonl", "capture.pcap",
                              "driver.log",  "lab.log",       "console.log"};
  return contains(kOutputs, name) || (name.starts_with("server-") && name.ends_with(".log"));
}

}  // namespace

RunFolder::RunFolder(Path path, const Scenario& resolved) : path_(std::move(path)) {
  make_directories(path_);
  lock_ = open_file(path_, O_RDONLY | O_DIRECTORY);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another poolchaos is writing {}; choose another folder with --out", path_.string());
  }
  for (const Path& file : std::vector<Path>(std::filesystem::directory_iterator(path_), {})) {
    if (is_run_output(file.filename())) checked(::unlink(file.c_str()), "replace " + file.string());
  }
  append("history.jsonl", "");
  write_file(path_ / "scenario.json", to_text(resolved.source.json(), 2) + "\n");
  write_file(path_ / "pool.json", to_text(resolved.pools.front().file, 2) + "\n");
}

void RunFolder::append(const std::string& file, std::string_view bytes) {
  if (!files_.contains(file)) files_[file] = open_file(path_ / file, O_WRONLY | O_CREAT | O_TRUNC);
  write_all(files_[file].get(), bytes, path_ / file);
}

void RunFolder::write_result(const Json& result) const {
  write_file(path_ / ".result.json", to_text(result, 2) + "\n");
  rename(path_ / ".result.json", path_ / "result.json");
}

std::string RunFolder::end_of_log(const std::string& file) const {
  constexpr size_t kLinesShown = 15;
  const Path log = path_ / file;
  const std::string tail = exists(log) ? last_lines(up_to_panic(read_file(log)), kLinesShown) : "";
  return tail.empty() ? fmt::format("; {} is empty", log.string())
                      : fmt::format("; {} ends:{}", log.string(), tail);
}

}  // namespace poolchaos
