#pragma once

#include "harness/project/compose/draft.hpp"

namespace poolchaos {

/// One of a compose project's services, once all its files are merged. Its texts have a Draft's marks.
struct ComposeService {
  std::string name;
  std::string image;
  /// Empty unless it is built.
  Path context;
  Path dockerfile;
  std::string target;
  Variables build_arguments;
  std::optional<Names> command;
  std::optional<Names> entrypoint;
  std::string working_dir;
  /// With those of its `env_file`.
  Variables environment;
  Variables sysctls;
  /// By service, the condition.
  std::map<std::string, std::string> depends_on;
  /// Its other host names.
  Names aliases;
  /// Inside its container.
  std::vector<int> ports;
  std::string healthcheck;
  /// The host's files and secrets, by their paths in its container.
  std::map<std::string, Path> mounts;
  std::string restart;
  /// False if it is only for a profile that is off.
  bool is_active = true;
  /// Its `env_file`s that do not exist.
  std::vector<Path> missing_files;
};

/// The files that Compose would read in that folder; none if it has none.
std::vector<Path> compose_files_in(const Path& folder);
/// Later files override earlier ones. Paths and `.env` go by the first one's folder.
std::vector<ComposeService> read_compose(const std::vector<Path>& files, Draft& draft);
/// As a shell divides them, but with nothing expanded.
Names shell_words(const std::string& line);

}  // namespace poolchaos
