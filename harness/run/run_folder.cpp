#include "harness/run/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/warp/qemu.hpp"

namespace poolchaos {
namespace {

constexpr const char* kEarlier = "earlier.run";
constexpr const char* kEarlierInPart = ".earlier.run";

bool is_run_output(const std::string& name) {
  static const Names kOutputs{"result.json", "timeline.json", "history.jsonl", "capture.pcap",
                              "driver.log",  "lab.log",       "console.log",   "program.log",
                              "replay.json", "scenario.json", "pool.json"};
  return contains(kOutputs, name) || (name.starts_with("server-") && name.ends_with(".log"));
}

bool was_judged(const Path& result_file) {
  const Json result = Json::parse(read_file(result_file), nullptr, false);
  return result.is_object() && result.value("not_judged", Json("")).is_null();
}

}  // namespace

bool holds_earlier_run(const Path& folder) {
  return folder.filename() == kEarlier || folder.filename() == kEarlierInPart;
}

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
  std::vector<Path> files(std::filesystem::directory_iterator(path_), {});
  std::erase_if(files, [](const Path& file) { return !is_run_output(file.filename()); });
  if (exists(path_ / "result.json")) {
    // The run before may have been killed just as it was about to do this.
    if (exists(path_ / kEarlier) && was_judged(path_ / "result.json")) discard_earlier();
    if (!exists(path_ / kEarlier)) set_aside(files);
  }
  // The result goes first, so that it is never there without the rest.
  std::ranges::partition(files, [](const Path& file) { return file.filename() == "result.json"; });
  for (const Path& file : files) checked(::unlink(file.c_str()), "replace " + file.string());
  write_whole(path_ / "scenario.json", to_text(resolved_scenario, 2) + "\n");
  write_whole(path_ / "pool.json", to_text(resolved_scenario.at("pools").front(), 2) + "\n");
  append("history.jsonl", "");
}

void RunFolder::set_aside(const std::vector<Path>& files) const {
  const Path partial = path_ / kEarlierInPart;
  remove_all(partial);
  make_directories(partial);
  for (const Path& file : files) {
    // Some file systems that are shared with a container have no links.
    if (::link(file.c_str(), (partial / file.filename()).c_str()) != 0)
      copy_file(file, partial / file.filename());
  }
  rename(partial, path_ / kEarlier);
}

void RunFolder::discard_earlier() const {
  if (!exists(path_ / kEarlier)) return;
  remove_all(path_ / kEarlierInPart);
  rename(path_ / kEarlier, path_ / kEarlierInPart);
  remove_all(path_ / kEarlierInPart);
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
